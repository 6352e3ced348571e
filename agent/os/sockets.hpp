#pragma once

#include <cstdint>
#include <string>

namespace gpuvigil::os {

/// Whether the client's end of a TCP connection to 127.0.0.1:`server_port` is open and belongs to
/// this user or, on Linux, to root.
bool client_is_trusted(const std::string& client_address, int client_port, int server_port);

/// Prepares a socket to listen on a port that no other socket listens on.
void claim_port_alone(std::intptr_t socket);

}  // namespace gpuvigil::os
