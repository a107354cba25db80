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

// dialer enforces the rule on the very address that it connects to, so neither
// a redirect nor a changing DNS answer gets round it.
type dialer struct {
	rule    rule
	timeout time.Duration
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// net/http lets a dial outlive its request.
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

// vet judges a host that a proxy will dial. The proxy picks the address, so all must pass.
func (d *dialer) vet(ctx context.Context, host string) error {
	_, err := d.resolve(ctx, host)
	switch {
	case is[*net.DNSError](err) && d.rule.lists(host):
		return nil // behind a proxy, outside names often do not resolve
	case notFound(err):
		return refusal{canonical(host), "a name that the operator cannot resolve, so it cannot tell where the proxy would go"}
	}
	return err
}

// resolve returns the allowed addresses of host, and an error unless that is all of them.
func (d *dialer) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, searched, err := d.addresses(ctx, host)
	if err != nil {
		if internalName(host) && !d.rule.lists(host) && (notFound(err) || len(d.rule.prefixes) == 0) {
			return nil, refusal{canonical(host), clusterInternal}
		}
		return nil, err
	}
	var allowed []netip.Addr
	for _, addr := range addrs {
		refused := d.rule.check(host, addr)
		if refused == nil && searched && !d.rule.excepts(host, addr) {
			refused = refusal{canonical(host), clusterInternal}
		}
		if refused == nil {
			allowed = append(allowed, addr.Unmap())
		}
		err = cmp.Or(err, refused)
	}
	return allowed, err
}

// addresses also reports whether it took the pod's search domains to find host.
// They turn name.namespace into a Service, whose address may look public.
func (d *dialer) addresses(ctx context.Context, host string) (addrs []netip.Addr, searched bool, err error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, false, nil
	}
	if !internalName(host) {
		if addrs, err = d.lookup(ctx, "ip", canonical(host)+"."); !notFound(err) {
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
