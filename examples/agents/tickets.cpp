// A service that hands out numbered tickets, and its callers. Arguments: `serve`, or `call SECONDS_TO_WAIT`.
#include <chrono>
#include <cstdint>
#include <souk/agent.hpp>
#include <string>
#include <vector>

struct Tickets : souk::Agent {
  std::uint64_t issued = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& issued;
  }

  void on_start(souk::Context& context, const std::vector<std::string>& arguments) override {
    if (arguments.at(0) == "serve") return context.provide("tickets");
    context.find("tickets", std::chrono::seconds(std::stoi(arguments.at(1))));
  }

  void on_found(souk::Context& context, std::string_view /*service*/, const souk::Name& provider) override {
    context.send(provider, "next, please");
  }

  void on_mail(souk::Context& context, const souk::Mail& mail) override {
    if (mail.topic == "next, please") return context.send(mail.from, "ticket", ++issued);
    context.print(std::to_string(mail.as<std::uint64_t>()) + "\n");
    context.finish();
  }
};

SOUK_AGENT(Tickets)
