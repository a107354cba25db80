package ownership

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

// Marks written by earlier releases must stay readable. Never change these cases; add new ones.
func TestMarkKeepsItsFormat(t *testing.T) {
	g := NewWithT(t)
	for text, mark := range map[string]Mark{
		`{"owner":"ops/main","uid":"shop"}`: {Owner: "ops/main", UID: "shop"},
		`{"owner":"ops/main","resource":"web/shop","uid":"shop","digest":"d1","folder":"f1","source":"shop-5f7h2kmt9b","sourceUID":"u1","adopted":true,"released":true}`: {
			Owner: "ops/main", Resource: "web/shop", UID: "shop", Digest: "d1", Folder: "f1",
			Source: "shop-5f7h2kmt9b", SourceUID: "u1", Adopted: true, Released: true,
		},
		`{"owner":"ops/main","uid":"shop","path":"p1","bindings":"DS=Loki (loki)","seal":"s1","shared":true,"parts":["orders"],"partIDs":{"orders":7}}`: {
			Owner: "ops/main", UID: "shop", Path: "p1", Bindings: "DS=Loki (loki)", Seal: "s1", Shared: true, Parts: []string{"orders"}, PartIDs: map[string]int64{"orders": 7},
		},
		`{"owner":"ops/main","uid":"shop","inputs":"DS=loki","writer":"f6c1ac04"}`: {Owner: "ops/main", UID: "shop", Inputs: "DS=loki", Writer: "f6c1ac04"},
	} {
		g.Expect(json.Marshal(mark)).To(BeEquivalentTo(text))
		var read Mark
		g.Expect(json.Unmarshal([]byte(text), &read)).To(Succeed())
		g.Expect(read).To(Equal(mark))
	}
}
