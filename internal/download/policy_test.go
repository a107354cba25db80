package download

import (
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestClassify(t *testing.T) {
	g := NewWithT(t)
	for want, addrs := range map[addressClass]string{
		public:      "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1",
		loopback:    "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
		linkLocal:   "169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe%eth0 2002:a9fe:a9fe::",
		private:     "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fc00::1 fd12::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:101::",
		metadata:    "100.100.100.200 168.63.129.16 fd00:ec2::254",
		unspecified: "0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0",
		multicast:   "224.0.0.1 ff02::1",
		reserved:    "240.0.0.1 255.255.255.255 198.18.0.1 192.0.2.1 2001:db8::1 2001::1 ::7f00:1 64:ff9b:1::1 fec0::1 ::ffff:0:a00:1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			g.Expect(classify(netip.MustParseAddr(addr))).To(Equal(want), addr)
		}
	}
}

func TestAddressPolicy(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		allow, host, addr string
		passes            bool
	}{
		{"", "example.com", "8.8.8.8", true},
		{"", "2606:4700::1", "2606:4700::1", true},
		{"", "example.com", "10.0.0.1", false},
		{"", "web", "8.8.8.8", false},
		{"", "web.team.SVC.", "8.8.8.8", false},
		{"", "web.team.svc.cluster.local", "8.8.8.8", false},
		{"10.0.0.0/8", "web.team.svc", "10.1.2.3", true},
		{"10.0.0.0/8", "example.com", "::ffff:10.1.2.3", true},
		{"10.0.0.0/8", "example.com", "64:ff9b::a01:203", true},
		{"::ffff:10.0.0.0/104", "example.com", "10.1.2.3", true},
		{"10.0.0.0/8", "example.com", "192.168.0.1", false},
		{"10.0.0.1", "10.0.0.2", "10.0.0.2", false},
		{"fd00::/8", "example.com", "fd00::1", true},
		{"Git.Corp.", "git.corp", "10.0.0.1", true},
		{"git.corp", "x.git.corp", "10.0.0.1", false},
		{"localhost", "localhost", "127.0.0.1", true},
		{"*.corp", "a.git.corp", "10.0.0.1", true},
		{"*.git.corp", "git.corp", "10.0.0.1", false},
		{"*.git.corp", "legit.corp", "10.0.0.1", false},
		{"*.svc", "web.team.svc", "10.0.0.1", true},
		{"*.svc", "web.team.svc", "127.0.0.1", false},
		{"*.svc", "web.team.svc", "169.254.169.254", false},
		{"*.svc", "web.team.svc", "fd00:ec2::254", false},
	} {
		r, err := parsePolicy(strings.Fields(c.allow))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.check(c.host, netip.MustParseAddr(c.addr)) == nil).To(Equal(c.passes), "%+v", c)
	}
}

func TestMalformedAllowEntry(t *testing.T) {
	for _, entry := range []string{"", "*", "*.", "a.*.b", "10.0.0.0/33", "10.0.0.256", "10.0.0", "git.corp:443", "https://git.corp", "a b", "fe80::1%eth0"} {
		_, err := New(Options{Allow: []string{entry}})
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("--allow-download-from: %q is not", entry)))
	}
}
