#include "tests/support/notebook.hpp"

namespace souk::test {
namespace {

struct NotebookState {
  static constexpr std::uint32_t state_version = 1;

  std::vector<std::uint64_t> lines;
  bool closed = false;

  SOUK_FIELDS(lines, closed)
};

class Notebook final : public Agent {
 public:
  Notebook(Census& census, NotebookState state) : census_(census), state_(std::move(state)) {
    census_.most_active = std::max(census_.most_active, ++census_.active);
  }
  Notebook(const Notebook&) = delete;
  Notebook& operator=(const Notebook&) = delete;
  ~Notebook() override { --census_.active; }

  void receive(Context& context, const Envelope& envelope) override {
    dispatch<AddLine>(envelope, [&](const AddLine& order) {
      state_.lines.push_back(order.line);
      state_.closed = false;
      if (order.record_size > 0) context.put(notebook_table, {order.line}, Bytes(order.record_size, 'x'));
      context.save();
      context.send(envelope.from, NotebookPage{state_.lines});
    });
    dispatch<MoveNotebook>(envelope, [&](const MoveNotebook& order) { context.move_to(order.destination); });
    dispatch<RemindMe>(envelope, [&](const RemindMe& order) {
      to_remind_ = envelope.from;
      remind_at_ = context.now() + order.delay;
    });
    if (envelope.holds<ReadNotebook>()) context.notify(envelope.from, page(context));
    if (envelope.holds<RetireNotebook>()) context.retire();
    if (envelope.holds<CloseNotebook>()) {
      state_.closed = true;
      context.save();
    }
  }

  void settle(Context& context) override {
    if (context.now() < remind_at_) return context.wake_at(remind_at_);
    remind_at_ = never;
    context.send(to_remind_, Agreed{});
  }

  void on_restart_of(Context& /*context*/, NodeId /*node*/) override { ++restarts_seen_; }
  Archive state() const override { return archive(state_); }
  bool is_dormant() const override { return state_.closed; }

 private:
  NotebookPage page(const Context& context) const {
    NotebookPage page{state_.lines, 0, context.node(), context.hops(), restarts_seen_};
    context.records().for_each<Bytes>(notebook_table, [&](const Bytes&) { ++page.records; });
    return page;
  }

  Census& census_;
  NotebookState state_;
  Address to_remind_;
  Instant remind_at_ = never;
  std::uint64_t restarts_seen_ = 0;
};

sim::VirtualHost::Setup define_notebooks(Census& census) {
  return [&census](sim::VirtualHost& host) {
    const auto make = [&census](const Archive& state) {
      return std::make_shared<Notebook>(
          census, state.bytes.empty() ? NotebookState{} : unarchive<NotebookState>(state));
    };
    host.container().define(volatile_notebook, {Persistence::none, make});
    host.container().define(durable_notebook, {Persistence::durable, make});
    host.container().define(summoned_notebook, {Persistence::summoned, make});
  };
}

}  // namespace

NotebookGrid::NotebookGrid(std::uint64_t seed, const std::vector<Member>& members)
    : VirtualGrid(seed, members, define_notebooks(*this)) {
  boot();
}

Address NotebookGrid::open(Kind kind) {
  const Address notebook = address_at(hosts[0].id(), kind, 1);
  mail(0, address_at(notebook.node, kinds::container),
       Arrival{{notebook.agent, 0, archive(NotebookState{})}});
  const Records records(hosts[0].disk(), notebook.agent);
  world.run_until([&] { return kind == durable_notebook ? records.packed_agent().has_value() : active > 0; },
                  5s);
  return notebook;
}

NotebookPage NotebookGrid::read(const Address& notebook) {
  for (int attempt = 0; attempt < 100; ++attempt) {
    if (auto page = hosts[0].client().ask_for<NotebookPage>(notebook, ReadNotebook{}, 1s)) return *page;
  }
  throw Error(Fault::operation, "the notebook does not answer");
}

}  // namespace souk::test
