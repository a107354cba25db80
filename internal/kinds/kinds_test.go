package kinds

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEachKindIsListedLaterThanTheKindsInItsAfter(t *testing.T) {
	var earlier []string
	for _, kind := range All {
		NewWithT(t).Expect(kind.After).To(Or(BeEmpty(), HaveEach(BeElementOf(earlier))), kind.Name)
		earlier = append(earlier, kind.Name)
	}
}

func TestEachKindIsNamedAfterItsAPIType(t *testing.T) {
	g := NewWithT(t)
	for _, kind := range All {
		g.Expect(reflect.TypeOf(kind.New()).Elem().Name()).To(Equal(kind.Name))
		g.Expect(reflect.TypeOf(kind.NewList()).Elem().Name()).To(Equal(kind.Name + "List"))
		g.Expect(Of(kind.New()).Name).To(Equal(kind.Name))
	}
}
