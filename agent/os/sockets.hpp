#pragma once

#include <cstdint>
#include <string>

namespace gpuvigil::os {

/// Whether the client's end of a TCP connection to 127.0.0.1:`server_port` is open and belongs to
/// this user or, on Linux, to root. Under WSL's mirrored networking, one from Windows is trusted too.
bool client_is_trusted(const std::string& client_address, int client_port, int server_port);

/// Whether a server that binding 127.0.0.1 would not collide with answers there as localhost: one on ::1 or,
/// on Windows, on the wildcard address.
bool is_served_otherwise(int port);

/// Prepares a socket to listen on a port that no other socket listens on.
void claim_port_alone(std::intptr_t socket);

}  // namespace gpuvigil::os
