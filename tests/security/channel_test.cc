// TLS lets a message be split between records. OpenSSL never does that to a short one, so these are made
// here.

#include "security/channel.h"

#include <array>

#include <doctest/doctest.h>
#include <openssl/hmac.h>
#include <openssl/ssl.h>

#include "security/keygen.h"
#include "security/pem.h"

namespace gyre::test {
namespace {

using Bytes = std::vector<unsigned char>;

// Returns the secret for what the client sends next.
Bytes shake_hands(Channel& server) {
  const pem::Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
  SSL_CTX_set_keylog_callback(context.get(), [](const SSL* client, const char* text) {
    const std::string_view line = text;
    if (!line.starts_with("CLIENT_TRAFFIC_SECRET_0")) return;
    Bytes& secret = *static_cast<Bytes*>(SSL_get_app_data(client));
    OPENSSL_hexstr2buf_ex(secret.data(), secret.size(), nullptr, text + line.rfind(' ') + 1, '\0');
  });
  const pem::Owned<SSL, SSL_free> client(SSL_new(context.get()));
  Bytes secret(32);
  SSL_set_app_data(client.get(), &secret);
  SSL_set_bio(client.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  for (int flight = 0; flight < 2; ++flight) {
    SSL_connect(client.get());
    std::array<char, 4096> bytes{};
    const int size = BIO_read(SSL_get_wbio(client.get()), bytes.data(), bytes.size());
    std::string ignored;
    REQUIRE_FALSE(server.open({bytes.data(), static_cast<size_t>(size)}, ignored));
    BIO_write(SSL_get_rbio(client.get()), server.unsent().data(), static_cast<int>(server.unsent().size()));
    server.sent(server.unsent().size());
  }
  return secret;
}

// RFC 8446, section 7.1.
Bytes expand(const Bytes& secret, const std::string& label, unsigned char size) {
  Bytes info = {0, size, static_cast<unsigned char>(label.size())};
  for (const char c : label + '\0' + '\1') info.push_back(static_cast<unsigned char>(c));
  Bytes key(32);
  HMAC(EVP_sha256(), secret.data(), 32, info.data(), info.size(), key.data(), nullptr);
  return key;
}

std::string handshake_record(const Bytes& secret, unsigned char number, Bytes content) {
  content.push_back(SSL3_RT_HANDSHAKE);
  Bytes nonce = expand(secret, "tls13 iv", 12);
  nonce[11] ^= number;
  Bytes record = {SSL3_RT_APPLICATION_DATA, 3, 3, 0, static_cast<unsigned char>(content.size() + 16)};
  record.resize(5 + content.size() + 16);
  const pem::Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher(EVP_CIPHER_CTX_new());
  int size = 0;
  EVP_EncryptInit(cipher.get(), EVP_aes_128_gcm(), expand(secret, "tls13 key", 16).data(), nonce.data());
  EVP_EncryptUpdate(cipher.get(), nullptr, &size, record.data(), 5);
  EVP_EncryptUpdate(cipher.get(), &record[5], &size, content.data(), static_cast<int>(content.size()));
  EVP_EncryptFinal_ex(cipher.get(), &record[5], &size);
  EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_GET_TAG, 16, &record[5 + content.size()]);
  return {record.begin(), record.end()};
}

TEST_CASE("a reply waits while a change of keys is half sent, which counts as an unfinished request") {
  Channel server(Tls::for_peer(generate_keys({}).credentials, ""));
  const Bytes secret = shake_hands(server);
  std::string plain;
  REQUIRE_FALSE(server.open(handshake_record(secret, 0, {SSL3_MT_KEY_UPDATE, 0, 0, 1}), plain));
  CHECK(server.seal("reply") == 0);
  CHECK(server.mid_record());
  REQUIRE_FALSE(server.open(handshake_record(secret, 1, {SSL_KEY_UPDATE_NOT_REQUESTED}), plain));
  CHECK(server.seal("reply") == 5);
  CHECK_FALSE(server.mid_record());
}

}  // namespace
}  // namespace gyre::test
