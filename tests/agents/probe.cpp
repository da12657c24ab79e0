// The agent of the end-to-end tests. Its first argument names what it does.
#include <unistd.h>

#include <boost/serialization/map.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <souk/agent.hpp>
#include <sstream>

struct Probe : souk::Agent {
  std::vector<std::string> words;
  std::uint64_t count = 0;
  /// By the sender's task.
  std::map<std::uint64_t, std::uint64_t> expected;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& words& count& expected;
  }

  bool is(std::string_view role) const { return words.at(0) == role; }
  std::uint64_t number(std::size_t index) const { return std::stoull(words.at(index)); }
  static void finish_with(souk::Context& context, const std::string& line) {
    context.print(line + "\n");
    context.finish();
  }

  void on_start(souk::Context& context, const std::vector<std::string>& arguments) override {
    words = arguments;
    if (is("pid")) finish_with(context, std::to_string(getpid()));
    if (is("maps"))
      finish_with(context, (std::ostringstream() << std::ifstream("/proc/self/maps").rdbuf()).str());
    if (is("read")) finish_with(context, std::ifstream(words.at(1)) ? "readable" : "hidden");
    if (is("misbehave")) misbehave(context);
    if (is("name")) publish_name(context);
    if (is("write")) context.send({number(1), number(2), 1}, "hello");
    if (is("write")) context.wake_after(std::chrono::hours(1));
    if (is("stay") || is("copy")) context.move_to(words.at(1));
    if (is("copy")) context.write(words.at(3), "from " + context.node() + "\n");
    if (is("seek")) context.move_where({{{words.at(1), words.at(2)}}});
    if (is("stream") && context.self().task == 1) context.move_to(words.at(3));
    for (; is("family") && count < number(1); ++count) context.clone();
  }

  static void misbehave(souk::Context& context) {
    const std::uint64_t task = context.self().task;
    if (task == 50) std::abort();
    if (task == 60) throw std::runtime_error("a tantrum");
    if (task == 70) pause();
    if (task == 80) context.print(std::string(17 << 20, 'x'));
    context.finish(task == 90 ? 3 : 0);
  }

  /// copy NODE INPUT OUTPUT: adds the input's first line to the output, on that node.
  void copy(souk::Context& context) const {
    std::string line;
    std::getline(std::ifstream(words.at(2)), line);
    context.write(words.at(3), line + " on " + context.node() + "\n");
    context.finish();
  }

  void publish_name(souk::Context& context) const {
    std::ofstream(words.at(1) + ".part") << context.self().origin << ' ' << context.self().job;
    std::filesystem::rename(words.at(1) + ".part", words.at(1));
  }

  /// stream LETTERS_EACH SENDERS NODE NODE: the other tasks write to the first, and all keep moving.
  bool step(souk::Context& context) override {
    if (!is("stream") || context.self().task == 1) return false;
    context.send(context.task(1), "number", count++);
    if (count == number(1)) context.finish();
    if (count % 500 == 0) context.move_to(words.at(3 + count / 500 % 2));
    return true;
  }

  void on_arrival(souk::Context& context) override {
    if (is("seek")) finish_with(context, context.node());
    if (is("copy")) copy(context);
    if (is("stream") && context.self().task == 1 && count == 0)
      context.wake_after(std::chrono::milliseconds(5));
    if (is("stay")) context.wake_after({});
    if (!is("family")) return;
    context.send(context.task(context.self().task), "number", count);
    finish_with(context, "clone " + std::to_string(count) + " on " + context.node());
  }

  /// stay NODE FOLDER: counts, and shows where it is and how far it has got, until the folder has a file
  /// `go`.
  void on_wake(souk::Context& context) override {
    if (is("stream")) return context.move_to(words.at(context.node() == words.at(3) ? 4 : 3));
    const std::string folder = words.at(2) + "/";
    if (std::filesystem::exists(folder + "go")) return finish_with(context, context.node());
    std::ofstream(folder + "diary", std::ios::app) << context.node() << ' ' << ++count << '\n';
    context.wake_after(std::chrono::milliseconds(20));
  }

  void on_stuck(souk::Context& context, std::string_view reason) override {
    finish_with(context, std::string(reason));
  }
  void on_cloned(souk::Context& context, const souk::Name& /*parent*/) override {
    context.move_to(words.at(2));
  }
  void on_gone(souk::Context& context, const souk::Name& /*addressee*/) override {
    finish_with(context, "gone");
  }

  void on_mail(souk::Context& context, const souk::Mail& mail) override {
    if (is("name")) return context.send(mail.from, "welcome");
    if (is("write")) return finish_with(context, std::string(mail.topic));
    if (is("family")) return --count == 0 ? finish_with(context, "all heard") : void();
    if (mail.as<std::uint64_t>() != expected[mail.from.task]++) throw std::runtime_error("out of order");
    if (++count == number(1) * number(2))
      return finish_with(context, std::to_string(count) + " " + std::to_string(context.hops()));
    if (count % 50 == 0) context.move_to(words.at(context.node() == words.at(3) ? 4 : 3));
  }
};

SOUK_AGENT(Probe)
