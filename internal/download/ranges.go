package download

import "net/netip"

// class is a kind of address, in the words of a refusal.
type class string

const (
	public      class = "a public address"
	private     class = "a private address"
	loopback    class = "a loopback address"
	linkLocal   class = "a link-local address"
	metadata    class = "a cloud metadata address"
	unspecified class = "an unspecified address"
	multicast   class = "a multicast address"
	reserved    class = "a reserved address"
)

var (
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	carrierNAT  = netip.MustParsePrefix("100.64.0.0/10")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour   = netip.MustParsePrefix("2002::/16")
	globalIPv6  = netip.MustParsePrefix("2000::/3")

	// Those outside the link-local range: Alibaba, Azure, Oracle, AWS and Google.
	metadataRanges = prefixes("100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128")

	// Protocol assignments (Teredo among them), documentation, benchmarking and class E.
	reservedRanges = prefixes("192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24",
		"203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "3fff::/20")
)

func classify(addr netip.Addr) class {
	// No prefix contains an address that has a zone.
	addr = embedded(addr.WithZone(""))
	switch {
	case !addr.IsValid(), addr.IsUnspecified(), thisNetwork.Contains(addr):
		return unspecified
	case addr.IsLoopback():
		return loopback
	case addr.IsLinkLocalUnicast():
		return linkLocal
	case addr.IsMulticast():
		return multicast
	case within(metadataRanges, addr):
		return metadata
	case addr.IsPrivate(), carrierNAT.Contains(addr):
		return private
	case within(reservedRanges, addr), addr.Is6() && !globalIPv6.Contains(addr):
		return reserved
	}
	return public
}

// embedded returns the IPv4 address that a mapped, NAT64 or 6to4 one leads to, or else addr.
func embedded(addr netip.Addr) netip.Addr {
	b := addr.As16()
	switch {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return addr.Unmap()
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	for _, prefix := range ranges {
		if prefix.Contains(addr) {
			return true
		}
	}
	return false
}

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}
