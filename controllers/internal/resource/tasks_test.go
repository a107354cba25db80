package resource

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestOtherContentCountsAsAnEditEvenBeforeItsEvent(t *testing.T) {
	now, old := time.Now(), version{1, "a", ""}
	edit, arrival := change{at: now, isEdit: true}, change{at: now.Add(-time.Second)}
	for name, c := range map[string]struct {
		recorded      *change
		before, after version
		want          change
	}{
		"an event came first": {&arrival, old, version{1, "b", ""}, arrival},
		"another source":      {nil, old, version{1, "b", ""}, edit},
		"another spec":        {nil, old, version{2, "a", ""}, edit},
		"another secret":      {nil, old, version{1, "a", "sealed"}, edit},
		"a resync":            {nil, old, old, change{}},
		"a restart":           {nil, version{}, old, change{}},
		"a removal":           {nil, old, version{}, change{}},
	} {
		NewWithT(t).Expect(changeBehind(c.recorded, c.before, c.after, now)).To(Equal(c.want), name)
	}
}
