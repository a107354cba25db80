package jsontree

import (
	"cmp"
	"slices"
)

// Unmatched is what Align gives an item that has no counterpart.
const Unmatched = -1

// identifiers are the fields that tell the items of Grafana's lists apart, in both dashboard schemas and in rules.
// The first that two items both have says whether they are the same.
var identifiers = [][]string{{"uid"}, {"id"}, {"refId"}, {"spec", "refId"}, {"spec", "element", "name"}}

// names identify an item too, but people change them.
var names = [][]string{{"name"}, {"spec", "name"}, {"matcher"}, {"title"}, {"spec", "title"}}

// Align returns, for each item of b, the index of the item of a that it is a version of, or Unmatched.
func Align(a, b []any) []int {
	m := matching{a: a, b: b, inA: slices.Repeat([]int{Unmatched}, len(b)), taken: make([]bool, len(a))}
	for j := range min(len(a), len(b)) {
		if Equal(a[j], b[j]) {
			m.pair(j, j)
		}
	}
	m.each(func(i, j int) {
		if Equal(a[i], b[j]) {
			m.pair(i, j)
		}
	})
	for _, field := range slices.Concat(identifiers, names) {
		m.pairBy(field)
	}
	m.pairSimilar()
	// What is left at one position has been rewritten in place.
	m.each(func(i, j int) {
		if i == j && len(a) == len(b) && !areDistinct(a[i], b[j]) {
			m.pair(i, j)
		}
	})
	return m.inA
}

type matching struct {
	a, b  []any
	inA   []int
	taken []bool
}

func (m *matching) pair(i, j int) { m.inA[j], m.taken[i] = i, true }

// each visits the pairs of items that are both still unmatched.
func (m *matching) each(visit func(i, j int)) {
	for j := range m.b {
		for i := 0; i < len(m.a) && m.inA[j] == Unmatched; i++ {
			if !m.taken[i] {
				visit(i, j)
			}
		}
	}
}

// pairBy pairs two items if no other unmatched item has their value in a field.
func (m *matching) pairBy(field []string) {
	var pairs [][2]int
	ofA, ofB := map[int]int{}, map[int]int{}
	m.each(func(i, j int) {
		if value := Get(m.a[i], field...); isSet(value) && Equal(value, Get(m.b[j], field...)) && !areDistinct(m.a[i], m.b[j]) {
			pairs = append(pairs, [2]int{i, j})
			ofA[i]++
			ofB[j]++
		}
	})
	for _, p := range pairs {
		if ofA[p[0]] == 1 && ofB[p[1]] == 1 {
			m.pair(p[0], p[1])
		}
	}
}

// pairSimilar pairs objects that agree in at least half of their common keys, the most alike first.
func (m *matching) pairSimilar() {
	type candidate struct{ i, j, agreed int }
	var candidates []candidate
	m.each(func(i, j int) {
		agreed, common := 0, 0
		for key, value := range Object(m.a[i]) {
			if other := Get(m.b[j], key); other != Absent {
				if common++; Equal(value, other) {
					agreed++
				}
			}
		}
		if agreed > 0 && 2*agreed >= common && !areDistinct(m.a[i], m.b[j]) {
			candidates = append(candidates, candidate{i, j, agreed})
		}
	})
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.agreed, x.agreed) })
	for _, c := range candidates {
		if !m.taken[c.i] && m.inA[c.j] == Unmatched {
			m.pair(c.i, c.j)
		}
	}
}

func isSet(value any) bool { return value != Absent && value != nil && value != "" }

func areDistinct(a, b any) bool {
	for _, field := range identifiers {
		if x, y := Get(a, field...), Get(b, field...); isSet(x) && isSet(y) {
			return !Equal(x, y)
		}
	}
	return false
}

// isReordered reports whether the matched items of an alignment have changed their order.
func isReordered(aligned []int) bool {
	return !slices.IsSorted(slices.DeleteFunc(slices.Clone(aligned), func(i int) bool { return i == Unmatched }))
}

// hasObjects tells a list of things, which are compared one by one, from a list that is one value.
func hasObjects(lists ...[]any) bool {
	return slices.ContainsFunc(slices.Concat(lists...), func(item any) bool { return Object(item) != nil })
}
