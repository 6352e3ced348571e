#include "os/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

#include <cstring>
#include "base/paths.hpp"
#include "base/version.hpp"
#include "os/disk.hpp"
#include "os/linux/descriptor.hpp"

namespace gpuvigil::os {
namespace {

/// This process's end of the connection; negative if there is none.
int socket_to(const std::string& client_address, int client_port) {
  for (const std::string& entry : system_disk().glob("/proc/self/fd", "*")) {
    const int descriptor = Version(paths::name(entry))[0];
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sin_family == AF_INET && peer.sin_addr.s_addr == inet_addr(client_address.c_str()) &&
        ntohs(peer.sin_port) == client_port)
      return descriptor;
  }
  return -1;
}

bool comes_from_windows(int socket) {
  // For TCP, these options tell the interface that the connection came in by. Only root can name one.
  const int yes = 1;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> options{};
  socklen_t size = options.size();
  if (setsockopt(socket, IPPROTO_IP, IP_PKTINFO, &yes, sizeof yes) != 0 ||
      getsockopt(socket, IPPROTO_IP, IP_PKTOPTIONS, options.data(), &size) != 0)
    return false;
  in_pktinfo arrival{};
  std::memcpy(&arrival, options.data() + CMSG_LEN(0), sizeof arrival);
  std::array<char, IF_NAMESIZE> name{};
  return if_indextoname(arrival.ipi_ifindex, name.data()) != nullptr &&
         std::string_view(name.data()) == "loopback0";
}

bool is_of_own_user(const std::string& client_address, int client_port, int server_port) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header = {
      .nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
  request.body.sdiag_family = AF_INET;
  request.body.sdiag_protocol = IPPROTO_TCP;
  request.body.idiag_states = ~0U;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = htons(static_cast<std::uint16_t>(client_port));
  id.idiag_dport = htons(static_cast<std::uint16_t>(server_port));
  id.idiag_dst[0] = htonl(INADDR_LOOPBACK);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  if (inet_pton(AF_INET, client_address.c_str(), id.idiag_src) != 1) return false;

  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0) return false;
  if (recv(kernel.get(), &reply, sizeof reply, 0) != sizeof reply) return false;
  // A socket that its owner has already closed is reported as root's, but without an inode.
  return reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.body.idiag_state == TCP_ESTABLISHED &&
         reply.body.idiag_inode != 0 && (reply.body.idiag_uid == geteuid() || reply.body.idiag_uid == 0);
}

}  // namespace

bool client_is_trusted(const std::string& client_address, int client_port, int server_port) {
  return is_of_own_user(client_address, client_port, server_port) ||
         comes_from_windows(socket_to(client_address, client_port));
}

bool is_served_otherwise(int port) {
  const Descriptor trial(socket(AF_INET6, SOCK_STREAM, 0));
  if (!trial) return false;
  claim_port_alone(trial.get());
  const sockaddr_in6 address{.sin6_family = AF_INET6,
                             .sin6_port = htons(static_cast<std::uint16_t>(port)),
                             .sin6_addr = in6addr_loopback};
  return bind(trial.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
         errno == EADDRINUSE;
}

void claim_port_alone(std::intptr_t socket) {
  // SO_REUSEADDR only lets a restarted agent have its port back at once. SO_REUSEPORT, the HTTP
  // library's default, would let two servers share it.
  const int yes = 1;
  setsockopt(static_cast<int>(socket), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  fcntl(static_cast<int>(socket), F_SETFD, FD_CLOEXEC);
}

}  // namespace gpuvigil::os
