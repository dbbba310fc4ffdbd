#include "security/pem.h"

#include <algorithm>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

namespace gyre::pem {
namespace {

constexpr const char* kFirstTokenLabel = "GYRE FIRST TOKEN HASH";

using Stream = Owned<BIO, BIO_free>;

struct Block {
  Block() = default;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() {
    OPENSSL_free(label);
    OPENSSL_free(headers);
    OPENSSL_clear_free(bytes, static_cast<size_t>(size));
  }

  char* label = nullptr;
  char* headers = nullptr;
  unsigned char* bytes = nullptr;
  long size = 0;
};

void add_block(Bundle& bundle, const Block& block) {
  const std::string_view label = block.label;
  const unsigned char* bytes = block.bytes;
  if (label == PEM_STRING_X509) {
    if (!bundle.authorities.emplace_back(d2i_X509(nullptr, &bytes, block.size)))
      throw std::invalid_argument("a certificate in it is damaged");
  } else if (label == kFirstTokenLabel) {
    if (block.size != SHA256_DIGEST_LENGTH) throw std::invalid_argument("its token's hash is damaged");
    if (!bundle.first_token_hash.empty())
      throw std::invalid_argument("it has the hashes of two first tokens");
    bundle.first_token_hash.assign(bytes, bytes + block.size);
  } else if (label.ends_with("PRIVATE KEY")) {
    if (label == PEM_STRING_PKCS8 || *block.headers != '\0')
      throw std::invalid_argument("its private key has a passphrase. Remove that with `openssl pkey`");
    if (bundle.key) throw std::invalid_argument("it has more than one private key");
    bundle.key.reset(d2i_AutoPrivateKey(nullptr, &bytes, block.size));
    if (!bundle.key) throw std::invalid_argument("its private key is damaged");
  }
}

std::string written_by(const auto& write) {
  const Stream stream(BIO_new(BIO_s_mem()));
  write(stream.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(stream.get(), &text);
  return {text, static_cast<size_t>(size)};
}

}  // namespace

Bundle parse(std::string_view text) {
  // Files that were joined with `cat` may lack a last newline, or each have a byte-order mark.
  const std::string lines = boost::replace_all_copy(std::string(text), "-----BEGIN", "\n-----BEGIN");
  const std::string clean = boost::replace_all_copy(lines, "\xef\xbb\xbf", "");
  const Stream stream(BIO_new_mem_buf(clean.data(), static_cast<int>(clean.size())));
  Bundle bundle;
  ERR_clear_error();
  while (true) {
    Block block;
    if (PEM_read_bio(stream.get(), &block.label, &block.headers, &block.bytes, &block.size) != 1) break;
    add_block(bundle, block);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    throw std::invalid_argument("a PEM block in it is damaged or cut short");
  const auto own = std::ranges::find_if(bundle.authorities, [&](const Certificate& certificate) {
    return bundle.key && X509_check_private_key(certificate.get(), bundle.key.get()) == 1;
  });
  if (own != bundle.authorities.end()) {
    bundle.own = std::move(*own);
    bundle.authorities.erase(own);
  }
  ERR_clear_error();
  // A certificate that comes alone vouches for itself.
  if (bundle.own && bundle.authorities.empty()) bundle.authorities.emplace_back(X509_dup(bundle.own.get()));
  return bundle;
}

std::string spell(const Bundle& bundle) {
  const std::string& hash = bundle.first_token_hash;
  const std::string own = written_by([&](BIO* to) {
    must(PEM_write_bio_PrivateKey(to, bundle.key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
    must(PEM_write_bio(to, kFirstTokenLabel, "", reinterpret_cast<const unsigned char*>(hash.data()),
                       std::ssize(hash)) > 0);
    must(PEM_write_bio_X509(to, bundle.own.get()) == 1);
  });
  return own + spell(bundle.authorities);
}

std::string spell(const std::vector<Certificate>& certificates) {
  return written_by([&](BIO* to) {
    for (const Certificate& certificate : certificates) must(PEM_write_bio_X509(to, certificate.get()) == 1);
  });
}

std::string take_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "an unknown error";
}

void must(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL failed: " + take_error());
}

}  // namespace gyre::pem
