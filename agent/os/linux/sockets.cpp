#include "os/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "os/linux/descriptor.hpp"

namespace gpuvigil::os {

bool client_is_trusted(const std::string& client_address, int client_port, int server_port) {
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

void claim_port_alone(std::intptr_t socket) {
  // SO_REUSEADDR only lets a restarted agent have its port back at once. SO_REUSEPORT, the HTTP
  // library's default, would let two servers share it.
  const int yes = 1;
  setsockopt(static_cast<int>(socket), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  fcntl(static_cast<int>(socket), F_SETFD, FD_CLOEXEC);
}

}  // namespace gpuvigil::os
