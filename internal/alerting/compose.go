package alerting

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// maxPlacements is how often one namespace's routes may select the same route. Routes that select each other could otherwise multiply without limit.
const maxPlacements = 100

// Branch is a route resource that may join a tree.
type Branch struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	Route     Route             `json:"route"`
}

// Key is namespace/name.
func (b Branch) Key() string { return b.Namespace + "/" + b.Name }

// IsIn reports whether a stored tree has the branch, confined to its namespace or not.
func (b Branch) IsIn(tree Route) bool {
	unconfined := func(r Route) Route {
		r.Matchers = slices.DeleteFunc(slices.Clone(r.Matchers), func(m Matcher) bool { return m[1] == "=" && m[2] == b.Namespace })
		return r
	}
	return tree.Any(func(node Route) bool {
		return node.Receiver == b.Route.Receiver && unconfined(b.Route).IsStoredAs(unconfined(node))
	})
}

// Policy is a tree that branches may join.
type Policy struct {
	Root Route
	// NamespaceLabel, if set, confines the branches that are not in Namespace.
	Namespace, NamespaceLabel string
}

// Composed is a tree in which the selectors are replaced by what they select.
type Composed struct {
	Tree Route
	// Placed has the keys of the branches that are in the tree.
	Placed sets.Set[string]
	// Refused says why a branch was left out, for each that is.
	Refused map[string]error
}

// Compose puts each branch under every selector that matches it, in order of namespace and name.
func (p Policy) Compose(branches []Branch) Composed {
	c := &composer{Policy: p, refused: map[string]error{}, placements: map[[2]string]int{}}
	c.branches = slices.SortedFunc(slices.Values(branches), func(a, b Branch) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	tree, _ := c.expand(p.Root, nil) // only a branch can fail
	placed := sets.New(c.placed...)
	for key := range placed {
		delete(c.refused, key)
	}
	return Composed{tree, placed, c.refused}
}

type composer struct {
	Policy
	branches []Branch
	placed   []string
	refused  map[string]error
	// placements counts by a branch's key and the namespace that it is charged to.
	placements map[[2]string]int
}

// expand replaces the selectors in a route. above has the branches that the route is in, from the outermost.
func (c *composer) expand(route Route, above []Branch) (Route, error) {
	inline := route.Routes
	selector, invalid := metav1.LabelSelectorAsSelector(route.Selector)
	selects := route.Selector != nil && invalid == nil
	route.Routes, route.Selector = nil, nil
	for _, child := range inline {
		expanded, err := c.expand(child, above)
		if err != nil {
			return route, err
		}
		route.Routes = append(route.Routes, expanded)
	}
	for i := 0; selects && i < len(c.branches); i++ {
		if branch := c.branches[i]; selector.Matches(labels.Set(branch.Labels)) {
			if err := c.checkSelection(branch, above); err != nil {
				return route, err
			}
			if expanded, ok := c.place(branch, above); ok {
				route.Routes = append(route.Routes, expanded)
			}
		}
	}
	return route, nil
}

// checkSelection returns the failure of the innermost branch in above, for selecting this one.
func (c *composer) checkSelection(branch Branch, above []Branch) error {
	if len(above) == 0 {
		return nil
	} else if slices.ContainsFunc(above, func(b Branch) bool { return b.Namespace == branch.Namespace && b.Name == branch.Name }) {
		return fault.New(api.ReasonCycle, "its routeSelector matches %s, which it is itself a part of", branch.Key())
	}
	// The outermost tenant is charged, so that no tenant can use up what another needs.
	charged := [2]string{branch.Key(), c.Namespace}
	if i := slices.IndexFunc(above, func(b Branch) bool { return b.Namespace != c.Namespace }); i >= 0 {
		charged[1] = above[i].Namespace
	}
	if c.placements[charged]++; c.placements[charged] > maxPlacements {
		return fault.New(api.ReasonInvalidSpec, "its routeSelector matches %s, which is in the tree %d times already", branch.Key(), maxPlacements)
	}
	return nil
}

func (c *composer) place(branch Branch, above []Branch) (_ Route, ok bool) {
	before := len(c.placed)
	route, err := c.expand(branch.Route, append(slices.Clip(above), branch))
	if err != nil {
		c.placed, c.refused[branch.Key()] = c.placed[:before], err
		return route, false
	}
	if confinement := (Matcher{c.NamespaceLabel, "=", branch.Namespace}); c.NamespaceLabel != "" && branch.Namespace != c.Namespace && !slices.Contains(route.Matchers, confinement) {
		route.Matchers = sortMatchers(append(slices.Clip(route.Matchers), confinement))
	}
	c.placed = append(c.placed, branch.Key())
	return route, true
}
