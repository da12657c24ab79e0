// The commands that describe the grid: nodes, agents and prices.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "agents/protocol/event_protocol.hpp"
#include "platform/container/container_protocol.hpp"
#include "platform/content/content_protocol.hpp"
#include "tools/cli/batch_advice.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/listings.hpp"
#include "tools/cli/price_screen.hpp"
#include "tools/client/agent_job.hpp"

namespace souk {
namespace {

constexpr Duration node_timeout = 2s;

std::string figure(double number) { return fmt::format("{:.4g}", number); }

/// Prints each row as an element of a JSON array, or as a line of a table.
class Listing {
 public:
  Listing(const Arguments& arguments, std::vector<std::string> headings)
      : as_json_(arguments.has("json")), table_(std::move(headings)) {}

  void add(const Json& element, std::vector<std::string> row) {
    as_json_ ? array_.add(element) : table_.add(std::move(row));
  }
  int finish() {
    as_json_ ? array_.finish() : table_.flush();
    return 0;
  }

 private:
  bool as_json_;
  JsonArray array_;
  TextTable table_;
};

Json with_content_usage(Connection& connection, NodeId node, bool is_worth_asking, Json element) {
  const Envelope question = make_envelope(address_at(node, kinds::content), {}, AskContentUsage{});
  const std::optional<Envelope> answer =
      is_worth_asking ? connection.exchange(question, node_timeout) : std::nullopt;
  const bool is_known = answer && answer->holds<ContentUsage>();
  const ContentUsage usage = is_known ? unpack<ContentUsage>(answer->body) : ContentUsage{};
  const auto add = [&](const char* field, std::uint64_t bytes) {
    element[field] = is_known ? Json(bytes) : Json();
  };
  add("cache_bytes", usage.cached);
  add("cache_limit", usage.cache_limit);
  add("pinned_bytes", usage.in_use);
  add("received_bytes", usage.received);
  return element;
}

Json to_json(const Conditions& conditions) {
  const auto& [load, memory] = conditions;
  return {{"load", {{"best", load.best}, {"low", load.low}, {"high", load.high}}},
          {"free_mem",
           {{"best", std::llround(memory.best)},
            {"low", std::llround(memory.low)},
            {"high", std::llround(memory.high)}}}};
}

Json to_json(const HostOutlook& outlook) {
  if (outlook.cores == 0) return {};
  return {{"cores", outlook.cores},
          {"soon", to_json(outlook.soon)},
          {"in_an_hour", to_json(outlook.in_an_hour)},
          {"tomorrow", to_json(outlook.tomorrow)},
          {"stays_up_hour", outlook.reliability.chance_up(0s, 1h)},
          {"stays_up_day", outlook.reliability.chance_up(0s, 24h)}};
}

std::array<std::string, 4> to_cells(const HostOutlook& outlook) {
  if (outlook.cores == 0) return {"-", "-", "-", "-"};
  const auto cores = [](const Forecast& load) {
    return fmt::format("{:.1f}({:.1f}-{:.1f})", load.best, load.low, load.high);
  };
  return {cores(outlook.soon.load), cores(outlook.tomorrow.load),
          format_size(std::llround(outlook.soon.free_memory.best)),
          fmt::format("{:.0f}%", 100 * outlook.reliability.chance_up(0s, 24h))};
}

std::string architecture_of(const NodeReport& report) {
  return report.labels.contains(architecture_label) ? report.labels.at(architecture_label) : "";
}

Labels other_labels_of(const NodeReport& report) {
  Labels labels = report.labels;
  labels.erase(architecture_label);
  return labels;
}

int nodes(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  Listing listing(arguments, {"NAME", "CLUSTER", "STATE", "CPUS", "BUSY", "MEMORY", "GPUS", "SPEED", "PRICE",
                              "LOAD", "TOMORROW", "FREE", "STAYS-UP", "OWNER", "ARCH", "VERSION", "LABELS"});
  const auto census = connection.ask<Census>(kinds::census, TakeCensus{});
  for (const Census::Entry& entry : census.nodes) {
    const auto& [node, member, report] = entry;
    std::string labels;
    for (const auto& [key, value] : other_labels_of(report))
      labels += fmt::format("{}{}={}", labels.empty() ? "" : ",", key, value);
    const auto [load, tomorrow, free, stays_up] = to_cells(report.outlook);
    listing.add(
        with_content_usage(connection, node, arguments.has("json") && report.state != NodeState::lost,
                           json_of_node(entry)),
        {member.name, member.group, name_of(report.state) + (report.pause.empty() ? "" : ",paused"),
         std::to_string(report.capacity.cpus), figure(report.trade.busy), format_size(report.capacity.memory),
         std::to_string(report.capacity.gpus), figure(report.capacity.speed), figure(report.trade.price),
         load, tomorrow, free, stays_up, member.owner, architecture_of(report), report.version, labels});
  }
  listing.finish();
  for (const Census::Entry& entry : census.nodes) {
    if (entry.report.batch && !arguments.has("json")) print_batch(entry.member.name, *entry.report.batch);
  }
  return 0;
}

std::string id_suffix(Connection& connection, const AgentId& id) {
  std::string suffix;
  if (id.kind != kinds::resource && id.kind != kinds::cluster) suffix += fmt::format("-{}", id.serial);
  if (id.kind == kinds::task) suffix += fmt::format(".{:x}", id.child & 0xffffff);
  return suffix + '@' + connection.name_of(id.origin);
}

void add_agent(Listing& listing, Connection& connection, const std::string& node, const AgentEntry& agent) {
  static const std::map<Kind, std::string> kind_names{
      {kinds::resource, "resource"}, {kinds::request, "request"}, {kinds::task, "task"},
      {kinds::router, "router"},     {kinds::bank, "bank"},       {kinds::cluster, "router"}};
  const auto kind = kind_names.find(agent.id.kind);
  if (kind == kind_names.end() || (kind->first == kinds::cluster && agent.remark.empty())) return;
  // Of another account's agents, a node tells only the kind.
  const bool is_hidden = agent.id == AgentId{agent.id.kind};
  const bool has_job = !is_hidden && (kind->first == kinds::request || kind->first == kinds::task);
  const std::string id = kind->second + (is_hidden ? "" : id_suffix(connection, agent.id));
  listing.add({{"id", id},
               {"kind", kind->second},
               {"node", node},
               {"job", has_job ? json_of(connection, job_of(agent.id)) : Json()},
               {"hops", agent.hops},
               {"remark", agent.remark}},
              {id, kind->second, node, has_job ? job_label(connection, job_of(agent.id)) : "",
               std::to_string(agent.hops), agent.remark});
}

void add_guests(Listing& listing, Connection& connection, NodeId base, const JobId& job) {
  for (const Whereabouts& guest : guests_of(connection, base, job)) {
    const GuestName& name = guest.name;
    const std::string id = fmt::format("user-{}.{}{}@{}", job.serial, name.task,
                                       name.clone == 0 ? "" : fmt::format(".{:06x}", name.clone & 0xffffff),
                                       connection.name_of(job.origin));
    const std::string node = connection.name_of(guest.node);
    const std::string remark = "its task started on " + connection.name_of(base);
    listing.add({{"id", id},
                 {"kind", "user"},
                 {"node", node},
                 {"job", json_of(connection, job)},
                 {"hops", guest.hops},
                 {"remark", remark}},
                {id, "user", node, job_label(connection, job), std::to_string(guest.hops), remark});
  }
}

int agents(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  Listing listing(arguments, {"AGENT", "KIND", "NODE", "JOB", "HOPS", "REMARK"});
  for (const Census::Entry& entry : connection.ask<Census>(kinds::census, TakeCensus{}).nodes) {
    const Envelope question = make_envelope(address_at(entry.node, kinds::container), {}, ListAgents{});
    const auto answer =
        entry.report.state == NodeState::lost ? std::nullopt : connection.exchange(question, node_timeout);
    if (!answer) {
      notice(fmt::format("node {} does not answer; its agents are left out", entry.member.name));
      continue;
    }
    for (const AgentEntry& agent : open_answer<AgentList>(*answer).agents) {
      add_agent(listing, connection, entry.member.name, agent);
      if (agent.id.kind == kinds::guest_host && agent.id != AgentId{agent.id.kind})
        add_guests(listing, connection, entry.node, job_of(agent.id));
    }
  }
  return listing.finish();
}

std::string price_endpoint(const Connection& connection) {
  if (connection.login() != nullptr) {
    throw Error(Fault::input,
                "a login has no node on this host to publish prices; `souk events --socket PATH` does that");
  }
  const StateDirectory& directory = connection.directory();
  return directory.endpoint(StateDirectory::price_socket, directory.running_node().value_or(0));
}

int prices(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  if (arguments.has("endpoint")) {
    print((arguments.has("json") ? dump(price_endpoint(connection)) : price_endpoint(connection)) + '\n');
    return 0;
  }
  if (arguments.has("follow")) return follow_prices(connection, arguments.has("json"));
  Listing listing(arguments, {"NODE", "CLUSTER", "PRICE", "CPUS", "BUSY", "BIDDERS"});
  for (const auto& [node, member, report] : connection.ask<Census>(kinds::census, TakeCensus{}).nodes) {
    if (report.state == NodeState::lost) continue;
    const Trade& trade = report.trade;
    listing.add({{"node", member.name},
                 {"cluster", member.group},
                 {"price", trade.price},
                 {"cpus", report.capacity.cpus},
                 {"busy", trade.busy},
                 {"bidders", trade.bidders}},
                {member.name, member.group, figure(trade.price), std::to_string(report.capacity.cpus),
                 figure(trade.busy), std::to_string(trade.bidders)});
  }
  return listing.finish();
}

}  // namespace

Json json_of_node(const Census::Entry& entry) {
  const auto& [node, member, report] = entry;
  return {{"name", member.name},
          {"cluster", member.group},
          {"state", name_of(report.state)},
          {"cpus", report.capacity.cpus},
          {"mem", report.capacity.memory},
          {"gpus", report.gpu_names},
          {"busy_gpus", report.busy_gpus},
          {"paused", !report.pause.empty()},
          {"yielded", report.yielded},
          {"labels", other_labels_of(report)},
          {"arch", architecture_of(report)},
          {"price", report.trade.price},
          {"version", report.version},
          {"busy", report.trade.busy},
          {"owner", member.owner},
          {"speed", report.capacity.speed},
          {"forecast", to_json(report.outlook)},
          {"time_left", report.time_left ? Json(in_seconds(*report.time_left)) : Json()},
          {"gateway", json_of_batch(report.batch)}};
}

Command nodes_command() {
  return {.name = "nodes", .summary = "List the grid's nodes", .options = {json_option()}, .run = nodes};
}

Command agents_command() {
  return {.name = "agents",
          .summary = "List the agents on each node, and how often each has moved",
          .options = {json_option()},
          .run = agents};
}

Command prices_command() {
  return {
      .name = "prices",
      .summary = "Show each node's price, in credits a core-hour",
      .options = {{"follow", "", "Show them live or, into a pipe or as JSON, print each change"},
                  {"endpoint", "", "Print the ZeroMQ endpoint at which any SUB socket can read the prices"},
                  json_option()},
      .footer = "A node with free cores costs its floor, usually 0. A full one costs what its bidders offer.",
      .run = prices};
}

}  // namespace souk
