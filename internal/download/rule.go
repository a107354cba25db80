package download

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const allowFlag = "--allow-download-from"

// rule decides which hosts and addresses a download may reach. It does no I/O.
type rule struct {
	prefixes []netip.Prefix
	names    []string
	suffixes []string // each with its leading dot
}

// The last label has a letter, so that a mistyped address is not taken for a name.
var hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)

func parseRule(allow []string) (rule, error) {
	var r rule
	for _, entry := range allow {
		text := canonical(strings.TrimSpace(entry))
		if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
			text = netip.PrefixFrom(addr, addr.BitLen()).String()
		}
		prefix, err := netip.ParsePrefix(text)
		switch {
		case err == nil:
			if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
				prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
			}
			r.prefixes = append(r.prefixes, prefix)
		case hostName.MatchString(text):
			r.names = append(r.names, text)
		case strings.HasPrefix(text, "*.") && hostName.MatchString(text[2:]):
			r.suffixes = append(r.suffixes, text[1:])
		default:
			return rule{}, fmt.Errorf("%s: %q is not a CIDR, an IP address, a host name or *.suffix; give no scheme, port or path", allowFlag, entry)
		}
	}
	return r, nil
}

// check judges host, a name or a literal, at one of its addresses.
func (r rule) check(host string, addr netip.Addr) error {
	host = canonical(host)
	class := classify(addr)
	switch {
	case r.excepts(host, addr):
		return nil
	case class != public:
		return refusal{host, string(class)}
	case internalName(host):
		return refusal{host, clusterInternal}
	}
	return nil
}

// excepts reports whether the admin allowed host at this address.
func (r rule) excepts(host string, addr netip.Addr) bool {
	host = canonical(host)
	addr = addr.WithZone("").Unmap()
	if slices.Contains(r.names, host) ||
		slices.ContainsFunc(r.prefixes, func(p netip.Prefix) bool { return p.Contains(addr) || p.Contains(embedded(addr)) }) {
		return true
	}
	// Tenants can often add names under a suffix, with an ExternalName Service for
	// one, so a suffix never opens the operator's own pod or the node's metadata.
	return r.lists(host) && slices.Contains([]class{public, private, reserved}, classify(addr))
}

// lists reports whether the admin named host, exactly or by suffix.
func (r rule) lists(host string) bool {
	host = canonical(host)
	return slices.Contains(r.names, host) ||
		slices.ContainsFunc(r.suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

func internalName(host string) bool {
	host = canonical(host)
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".cluster.local")
}

func canonical(host string) string {
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

const clusterInternal = "a cluster-internal name"

// refusal leaves out the resolved address, which may differ from try to try.
type refusal struct{ host, what string }

func (r refusal) Error() string {
	return fmt.Sprintf("%s is %s; whoever runs hashboard can allow it with %s", shown(r.host), r.what, allowFlag)
}
