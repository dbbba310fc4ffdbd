#include "node/doors/http/reader.h"

#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "node/doors/http/problem.h"

namespace gyre::http {

namespace beast = boost::beast;

class Reader::Parser final : public beast::http::basic_parser<true> {
 public:
  Parser() {
    header_limit(kMaxHeadBytes);
    body_limit(boost::none);
  }

  // Beast limits only what it is offered at once, and nothing of the lines between chunks.
  std::string_view feed(std::string_view& input) {
    const bool in_head = !is_header_done();
    beast::error_code error;
    const size_t used = put(boost::asio::const_buffer(input.data(), input.size()), error);
    const bool starved = error == beast::http::error::need_more;
    const size_t seen = framing_bytes_ + (starved ? input.size() : used);
    input.remove_prefix(used);
    framing_bytes_ = piece_.empty() && in_head == !is_header_done() ? framing_bytes_ + used : 0;
    if (error == beast::http::error::header_limit || (piece_.empty() && seen > kMaxHeadBytes)) {
      throw Problem(in_head ? (head.method.empty() ? 414 : 431) : 400,
                    fmt::format("{} at most {} KiB",
                                in_head ? "the request line and the headers have"
                                        : "a chunk's header or the trailers have",
                                kMaxHeadBytes / kKiB));
    }
    if (error == beast::http::error::bad_version) {
      throw input.substr(0, input.find('\r')).find('\n') != std::string_view::npos
          ? Problem(400, "the lines of a request end in CR LF")
          : Problem(505, "Gyre speaks HTTP/1.1 and HTTP/1.0");
    }
    if (error && !starved) throw Problem(400, "the request is malformed: " + error.message());
    return std::exchange(piece_, {});
  }

  Head head;

 private:
  using Text = beast::string_view;
  using Error = beast::error_code;

  void on_request_impl(beast::http::verb, Text method, Text target, int version, Error&) override {
    head.method = method;
    head.target = target;
    head.old = version == 10;
  }

  void on_field_impl(beast::http::field field, Text name, Text value, Error&) override {
    using enum beast::http::field;
    if (is_header_done()) return;
    const auto keep = [&](Head::Header& header) {
      if (header) throw Problem(400, fmt::format("the header {} is given twice", std::string_view(name)));
      header = value;
    };
    const auto allow_only = [&](Text known, unsigned status) {
      if (beast::iequals(value, known)) return;
      throw Problem(status,
                    fmt::format("the header {} can only be '{}', and not '{}'", std::string_view(name),
                                std::string_view(known), printable(value.substr(0, 64))));
    };
    if (field == host) keep(head.host);
    if (field == authorization) keep(head.authorization);
    if (field == origin) keep(head.origin);
    if (field == if_match) keep(head.if_match);
    if (field == if_none_match) keep(head.if_none_match);
    if (beast::iequals(name, "Sec-Fetch-Site")) keep(head.fetch_site);
    // Beast would take any other coding for no body, and then read the body as the next request.
    if (field == transfer_encoding) allow_only("chunked", 501);
    if (field == content_encoding) allow_only("identity", 415);
    if (field == expect) allow_only("100-continue", 417);
    head.expects_continue = head.expects_continue || (field == expect && !head.old);
  }

  void on_header_impl(Error&) override {
    head.keep_alive = keep_alive();
    head.content_length = content_length().value_or(0);
  }

  size_t on_body_impl(Text body, Error&) override { return (piece_ = body).size(); }
  size_t on_chunk_body_impl(uint64_t, Text body, Error&) override { return (piece_ = body).size(); }

  void on_response_impl(int, Text, int, Error&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Error&) override {}
  void on_chunk_header_impl(uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  std::string_view piece_;
  size_t framing_bytes_ = 0;  // Of the head so far, or since the last piece of the body.
};

Reader::Reader() : parser_(std::make_unique<Parser>()) {}
Reader::~Reader() = default;

bool Reader::read_head(std::string_view& input) {
  parser_->feed(input);
  return parser_->is_header_done();
}

std::string_view Reader::read_body(std::string_view& input) {
  return input.empty() ? input : parser_->feed(input);
}

const Head& Reader::head() const { return parser_->head; }
bool Reader::done() const { return parser_->is_done(); }

std::string_view reason_phrase(unsigned status) {
  return beast::http::obsolete_reason(static_cast<beast::http::status>(status));
}

}  // namespace gyre::http
