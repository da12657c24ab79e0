#include "tools/dashboard/website.hpp"

#include <limits>

#include "platform/core/version.hpp"
#include "tools/cli/listings.hpp"
#include "tools/client/reservations.hpp"
#include "tools/dashboard/access.hpp"
#include "tools/dashboard/assets.hpp"
#include "tools/dashboard/job_reports.hpp"
#include "tools/dashboard/metrics.hpp"

namespace souk::dashboard {
namespace {

constexpr std::uint64_t any_number = std::numeric_limits<std::int64_t>::max();
/// /metrics waits for the first two, and Prometheus for 10 s.
constexpr Duration patience_with_home = 6s;
constexpr Duration patience_with_bank = 2s;
constexpr Duration patience_with_others = 8s;
constexpr std::string_view assets_folder = "/assets/";
constexpr std::string_view bearer = "Bearer ";
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types default";

HttpResponse response_of(unsigned status, const std::string& type, std::string body) {
  return {status,
          {{"Content-Type", type + "; charset=utf-8"},
           {"Content-Security-Policy", content_policy},
           {"X-Content-Type-Options", "nosniff"},
           {"Cross-Origin-Resource-Policy", "same-origin"},
           {"Referrer-Policy", "no-referrer"},
           {"Cache-Control", "no-store"},
           {"Allow", "GET, HEAD"}},
          std::move(body)};
}

HttpResponse complaint(unsigned status, std::string_view sentence) {
  return response_of(status, "text/plain", printable(sentence) + '\n');
}

HttpResponse asset_named(std::string_view name) {
  static const std::map<std::string_view, std::string> types{
      {"html", "text/html"}, {"css", "text/css"}, {"js", "text/javascript"}, {"svg", "image/svg+xml"}};
  const auto asset = assets().find(name);
  if (asset == assets().end()) return complaint(404, "there is no such file");
  return response_of(200, types.at(name.substr(name.rfind('.') + 1)), std::string(asset->second));
}

Json fetch_identity(Connection& connection) {
  return {{"account", connection.account()},
          {"home", connection.name_of(connection.self())},
          {"version", release_version}};
}

Json fetch_nodes(Connection& connection) {
  Json nodes = Json::array();
  for (const Census::Entry& node : connection.ask<Census>(kinds::census, TakeCensus{}).nodes)
    nodes.push_back(json_of_node(node));
  return nodes;
}

Json fetch_reservations(Connection& connection) {
  Json bookings = Json::array();
  for (const reservation::Booking& booking : list_bookings(connection))
    bookings.push_back(json_of_booking(connection, booking));
  return bookings;
}

template <class Fetch>
auto unless_it_fails(Fetch&& fetch) -> std::optional<decltype(fetch())> try {
  return fetch();
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Website::Website(const StateDirectory& directory, std::string token, LiveGrid& live)
    : token_(std::move(token)),
      live_(live),
      near_(directory, patience_with_home),
      bank_(directory, patience_with_bank),
      far_(directory, patience_with_others) {}

HttpResponse Website::answer(const HttpRequest& request) try {
  if (!names_loopback(request.host))
    return complaint(403, "the dashboard answers only as 127.0.0.1 or localhost");
  if (request.method != "GET" && request.method != "HEAD")
    return complaint(405, "the dashboard is read-only");
  const Query query(request.target);
  // They are the same in every copy of the program, and a browser cannot add a token to a module's import.
  if (query.path().starts_with(assets_folder)) return asset_named(query.path().substr(assets_folder.size()));
  const bool has_header = request.authorization.starts_with(bearer);
  if (!is_token(has_header ? request.authorization.substr(bearer.size()) : query.text("token"), token_))
    return complaint(403, "the token is missing or wrong; open the whole URL that `souk dashboard` printed");
  return answer_admitted(query);
} catch (const Error& error) {
  return complaint(error.fault() == Fault::input ? 404 : 503, error.what());
} catch (const std::exception& error) {
  return complaint(500, error.what());
}

HttpResponse Website::answer_admitted(const Query& query) {
  if (query.path() == "/") return asset_named("index.html");
  if (query.path() == "/metrics") return response_of(200, "text/plain; version=0.0.4", metrics());
  return response_of(200, "application/json", json_for(query));
}

std::string Website::json_for(const Query& query) {
  const std::string& path = query.path();
  if (path == "/api/live")
    return dump(live_.news_after({query.number("run", any_number), query.number("position", any_number)}));
  if (path == "/api/chart") {
    return dump(live_.chart({query.text("node"), query.text("cluster"), query.text("by") == "node",
                             query.number("scale", PriceHistory::scales.size() - 1)}));
  }
  if (path == "/api/jobs")
    return dump(jobs_.page({query.text("state"), query.text("text"), query.number("page", any_number)}));
  if (path == "/api/identity") return near_.ask(path, rest_if_cheap, fetch_identity);
  if (path == "/api/reservations") return near_.ask(path, rest_if_cheap, fetch_reservations);
  if (path == "/api/accounts") return bank_.ask(path, rest_if_cheap, fetch_accounts);
  if (path == "/api/nodes") return far_.ask(path, rest_if_dear, fetch_nodes);
  return json_about_job(query);
}

std::string Website::json_about_job(const Query& query) {
  const std::uint64_t task = query.number("task", any_number);
  const std::map<std::string, std::function<Json(Connection&, JobHandle&)>> reports{
      {"/api/job", report_status},
      {"/api/course", report_course},
      {"/api/explanation", fetch_explanation},
      {"/api/output",
       [task](Connection& /*connection*/, JobHandle& job) { return report_output(job, task); }}};
  const auto report = reports.find(query.path());
  if (report == reports.end()) throw Error(Fault::input, "there is no such page");
  const std::string id = query.text("id");
  const Duration most_rest = query.path() == "/api/job" ? rest_if_cheap : rest_if_dear;
  return far_.ask(query.path() + ' ' + std::to_string(task) + ' ' + id, most_rest,
                  [&](Connection& connection) {
                    JobHandle job = JobHandle::named(connection, id);
                    return report->second(connection, job);
                  });
}

std::string Website::metrics() {
  const LiveGrid::Snapshot live = live_.snapshot();
  if (!live.is_connected) return format_metrics(live, std::nullopt, std::nullopt);
  return format_metrics(live, unless_it_fails([&] { return jobs_.totals(); }), unless_it_fails([&] {
                          return Json::parse(bank_.ask("/api/accounts", rest_if_cheap, fetch_accounts));
                        }));
}

}  // namespace souk::dashboard
