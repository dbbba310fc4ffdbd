// The HTTP door with no socket and no peer: a test plays both the client and the cluster.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "node/doors/http/door.h"

namespace gyre::http {

class Rig final : private Connection {
 public:
  struct Asked {
    Request request;
    std::function<void(Reply&&)> reply_to;
  };

  // As the socket does: the door hears for as long as it listens.
  void send(std::string_view bytes = "") {
    input_ += bytes;
    if (door.listening()) input_.erase(0, door.hear(hung_up ? std::string_view() : input_));
  }

  // Answers the request that has waited longest, or one behind it, and returns that request.
  Request answer(Reply reply, ptrdiff_t index = 0) {
    Asked one = std::move(asked.at(static_cast<size_t>(index)));
    asked.erase(asked.begin() + index);
    one.reply_to(std::move(reply));
    send();
    return std::move(one.request);
  }

  // All that has been sent since the last time.
  std::string receive() {
    std::string received = std::exchange(output_, {});
    send();
    return received;
  }

  size_t unheard_bytes() const { return input_.size(); }

  std::deque<Asked> asked;
  bool busy = false;
  bool ready = true;
  bool short_of_memory = false;
  bool client_gone = false;
  bool hung_up = false;
  Door door{*this, std::make_unique<Stand>(*this)};

 private:
  struct Stand final : Backend {
    explicit Stand(Rig& rig) : rig(rig) {}

    bool needs_token() const override { return false; }
    std::optional<Denial> admit(std::string_view) override { return std::nullopt; }
    void submit(Request request, std::function<void(Reply&&)> reply_to) override {
      rig.asked.push_back({std::move(request), std::move(reply_to)});
    }
    bool busy() const override { return rig.busy; }
    bool ready() const override { return rig.ready; }
    const Address& address() const override { return advertised; }
    std::string metrics() const override { return {}; }

    Rig& rig;
    Address advertised = "gyre.test:7001";
  };

  std::string& output() override { return output_; }
  size_t unsent_bytes() const override { return output_.size(); }
  bool crowded() override { return short_of_memory; }
  bool deserted() override { return client_gone; }
  void pause() override {}
  void hang_up() override { hung_up = true; }
  void converse(std::unique_ptr<Conversation>) override {}

  std::string input_;
  std::string output_;
};

}  // namespace gyre::http
