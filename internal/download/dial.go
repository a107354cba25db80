package download

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

// attemptTimeout keeps one dead address from using up the time of the next.
const attemptTimeout = 3 * time.Second

// dialer checks the policy against the IP address that it connects to, so neither a redirect nor a changing DNS answer can bypass the
// policy.
type dialer struct {
	policy  addressPolicy
	timeout time.Duration
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// net/http lets a dial outlive its request, so the dial needs a timeout of its own.
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	allowed, err := d.resolve(ctx, host)
	if len(allowed) == 0 {
		return nil, err
	}
	var first error
	for i, addr := range allowed {
		var attempt net.Dialer
		if i < len(allowed)-1 {
			attempt.Timeout = attemptTimeout
		}
		conn, err := attempt.DialContext(ctx, network, net.JoinHostPort(addr.String(), port))
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// checkProxied checks a host that a proxy will dial. The proxy picks the address, so all addresses must be allowed.
func (d *dialer) checkProxied(ctx context.Context, host string) error {
	_, err := d.resolve(ctx, host)
	switch {
	case errors.As(err, new(*net.DNSError)) && d.policy.listsHost(host):
		return nil // behind a proxy, external names often do not resolve
	case notFound(err):
		return notAllowedError{canonicalHost(host), "a name that the operator cannot resolve, so it cannot tell where the proxy would go"}
	}
	return err
}

// resolve returns the allowed addresses of host, and also an error if any address is not allowed.
func (d *dialer) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, searched, err := d.addresses(ctx, host)
	if err != nil {
		if internalName(host) && !d.policy.listsHost(host) && (notFound(err) || len(d.policy.prefixes) == 0) {
			return nil, notAllowedError{canonicalHost(host), clusterInternal}
		}
		return nil, err
	}
	var allowed []netip.Addr
	for _, addr := range addrs {
		refused := d.policy.check(host, addr)
		if refused == nil && searched && !d.policy.hasException(host, addr) {
			refused = notAllowedError{canonicalHost(host), clusterInternal}
		}
		if refused == nil {
			allowed = append(allowed, addr.Unmap())
		}
		err = cmp.Or(err, refused)
	}
	return allowed, err
}

// addresses resolves host. searched means that the pod's DNS search domains were needed. Those resolve name.namespace to a
// Service, whose address may look public.
func (d *dialer) addresses(ctx context.Context, host string) (addrs []netip.Addr, searched bool, err error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, false, nil
	}
	if !internalName(host) {
		if addrs, err = d.lookup(ctx, "ip", canonicalHost(host)+"."); !notFound(err) {
			return addrs, false, err
		}
	}
	addrs, err = d.lookup(ctx, "ip", host)
	return addrs, true, err
}

func notFound(err error) bool {
	dns, ok := errors.AsType[*net.DNSError](err)
	return ok && dns.IsNotFound
}
