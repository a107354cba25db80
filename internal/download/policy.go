package download

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const allowFlag = "--allow-download-from"

// An addressPolicy decides which hosts and addresses a download may reach. It does no I/O.
type addressPolicy struct {
	prefixes []netip.Prefix
	names    []string
	suffixes []string // each with its leading dot
}

// The last label has a letter, so that a mistyped address is not taken for a name.
var hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)

func parsePolicy(allow []string) (addressPolicy, error) {
	var p addressPolicy
	for _, entry := range allow {
		text := canonicalHost(strings.TrimSpace(entry))
		if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
			text = netip.PrefixFrom(addr, addr.BitLen()).String()
		}
		prefix, err := netip.ParsePrefix(text)
		switch {
		case err == nil:
			if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
				prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
			}
			p.prefixes = append(p.prefixes, prefix)
		case hostName.MatchString(text):
			p.names = append(p.names, text)
		case strings.HasPrefix(text, "*.") && hostName.MatchString(text[2:]):
			p.suffixes = append(p.suffixes, text[1:])
		default:
			return addressPolicy{}, fmt.Errorf("%s: %q is not a CIDR, an IP address, a host name or *.suffix; give no scheme, port or path", allowFlag, entry)
		}
	}
	return p, nil
}

// check returns an error unless a download may reach host, a name or an IP address, at addr.
func (p addressPolicy) check(host string, addr netip.Addr) error {
	host = canonicalHost(host)
	class := classify(addr)
	switch {
	case p.hasException(host, addr):
		return nil
	case class != public:
		return notAllowedError{host, string(class)}
	case internalName(host):
		return notAllowedError{host, clusterInternal}
	}
	return nil
}

// hasException reports whether the admin allowed host at this address.
func (p addressPolicy) hasException(host string, addr netip.Addr) bool {
	host = canonicalHost(host)
	addr = addr.WithZone("").Unmap()
	if slices.Contains(p.names, host) || within(p.prefixes, addr) || within(p.prefixes, embeddedIPv4(addr)) {
		return true
	}
	// Tenants can often add names under a suffix, for example with an ExternalName Service. So a suffix never allows the
	// operator's own pod or the node's metadata service.
	return p.listsHost(host) && slices.Contains([]addressClass{public, private, reserved}, classify(addr))
}

// listsHost reports whether the admin named host, exactly or by suffix.
func (p addressPolicy) listsHost(host string) bool {
	host = canonicalHost(host)
	return slices.Contains(p.names, host) ||
		slices.ContainsFunc(p.suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

func internalName(host string) bool {
	host = canonicalHost(host)
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".cluster.local")
}

func canonicalHost(host string) string {
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

const clusterInternal = "a cluster-internal name"

// A notAllowedError says that the policy refuses a host. It omits the resolved address, which could change the status on each retry.
type notAllowedError struct{ host, what string }

func (e notAllowedError) Error() string {
	return fmt.Sprintf("%s is %s; whoever runs hashboard can allow it with %s", clipHost(e.host), e.what, allowFlag)
}
