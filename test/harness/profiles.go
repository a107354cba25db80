package harness

import (
	"fmt"
	"hash/crc32"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/standin"
)

// matrix labels the specs that `make test` leaves out and `make test-all` runs.
var matrix = Label("matrix")

// ItOnEveryProfile declares one spec for each profile of the stand-in, for behaviour that depends on Grafana's version.
func ItOnEveryProfile(text string, body func(grafana standin.Options)) {
	GinkgoHelper()
	for _, profile := range standin.Profiles {
		itOn(profile, text, nil, body)
	}
}

// ItOnOneProfile declares the same specs, of which `make test` runs one. A hash of the text chooses
// the profile, so that the specs spread over the profiles and adding a spec moves no other.
func ItOnOneProfile(text string, body func(grafana standin.Options)) {
	GinkgoHelper()
	chosen := int(crc32.ChecksumIEEE([]byte(text)) % uint32(len(standin.Profiles)))
	for i, profile := range standin.Profiles {
		labels := matrix
		if i == chosen {
			labels = nil
		}
		itOn(profile, text, labels, body)
	}
}

func itOn(profile standin.Profile, text string, labels Labels, body func(standin.Options)) {
	GinkgoHelper()
	It(fmt.Sprintf("%s (Grafana %s)", text, profile), labels, func() { body(standin.Options{Profile: profile}) })
}
