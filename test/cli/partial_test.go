package cli

import (
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

func TestRenderPrintsTheRestWhenAnInputCannotBeFilled(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	ran := live(w, dashboard("inputs", withInput, "")+dashboard("shop", JSON("shop", "Shop"), ""), "render", "-")
	expect(w, ran, 2, `GrafanaDashboard default/inputs: input "DS" needs a datasource of type "prometheus"`)
	w.Expect(decoded(w, ran.Out)).To(HaveKeyWithValue("title", "Shop"))
}
