package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAnEditIsNewsEvenAheadOfItsEvent(t *testing.T) {
	now, old := time.Now(), declared{1, "a", ""}
	edit, arrival := news{at: now, urgent: true}, news{at: now.Add(-time.Second)}
	for name, c := range map[string]struct {
		told          *news
		before, after declared
		want          news
	}{
		"an event came first": {&arrival, old, declared{1, "b", ""}, arrival},
		"another source":      {nil, old, declared{1, "b", ""}, edit},
		"another spec":        {nil, old, declared{2, "a", ""}, edit},
		"another secret":      {nil, old, declared{1, "a", "sealed"}, edit},
		"a resync":            {nil, old, old, news{}},
		"a restart":           {nil, declared{}, old, news{}},
		"a removal":           {nil, old, declared{}, news{}},
	} {
		NewWithT(t).Expect(newsOf(c.told, c.before, c.after, now)).To(Equal(c.want), name)
	}
}
