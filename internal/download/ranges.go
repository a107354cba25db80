package download

import (
	"net/netip"
	"slices"
)

// An addressClass is a kind of IP address. Its text goes into error messages.
type addressClass string

const (
	public      addressClass = "a public address"
	private     addressClass = "a private address"
	loopback    addressClass = "a loopback address"
	linkLocal   addressClass = "a link-local address"
	metadata    addressClass = "a cloud metadata address"
	unspecified addressClass = "an unspecified address"
	multicast   addressClass = "a multicast address"
	reserved    addressClass = "a reserved address"
)

var (
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	carrierNAT  = netip.MustParsePrefix("100.64.0.0/10")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour   = netip.MustParsePrefix("2002::/16")
	globalIPv6  = netip.MustParsePrefix("2000::/3")

	// These are the metadata services outside the link-local range: Alibaba, Azure, Oracle, AWS and Google.
	metadataRanges = prefixes("100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128")

	// These are reserved for protocols (such as Teredo), documentation, benchmarking and class E.
	reservedRanges = prefixes("192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24",
		"203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "3fff::/20")
)

func classify(addr netip.Addr) addressClass {
	// Prefix.Contains is false for an address that has a zone, so the zone is dropped.
	addr = embeddedIPv4(addr.WithZone(""))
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

// embeddedIPv4 returns the IPv4 address inside a mapped, NAT64 or 6to4 address, or else addr.
func embeddedIPv4(addr netip.Addr) netip.Addr {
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
	return slices.ContainsFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}
