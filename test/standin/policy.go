package standin

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Policy is a route of the notification tree, with the routes under it.
type Policy struct {
	Receiver string            `json:"receiver,omitempty"`
	GroupBy  []string          `json:"group_by,omitempty"`
	Match    map[string]string `json:"match,omitempty"`
	MatchRE  map[string]string `json:"match_re,omitempty"`
	// Matchers are strings such as team="a". ObjectMatchers are a name, an operator and a value.
	Matchers            []string    `json:"matchers,omitempty"`
	ObjectMatchers      [][3]string `json:"object_matchers,omitempty"`
	MuteTimeIntervals   []string    `json:"mute_time_intervals,omitempty"`
	ActiveTimeIntervals []string    `json:"active_time_intervals,omitempty"`
	Continue            bool        `json:"continue,omitempty"`
	Routes              []Policy    `json:"routes,omitempty"`
	GroupWait           Duration    `json:"group_wait,omitempty"`
	GroupInterval       Duration    `json:"group_interval,omitempty"`
	RepeatInterval      Duration    `json:"repeat_interval,omitempty"`
	// Provenance has a meaning only at the root.
	Provenance string `json:"provenance,omitempty"`
}

func defaultTree(receiver string) Policy {
	return Policy{Receiver: receiver, GroupBy: []string{"grafana_folder", "alertname"}}
}

// all yields the route and every route under it, in place.
func (p *Policy) all() iter.Seq[*Policy] {
	return func(yield func(*Policy) bool) { p.walk(yield) }
}

func (p *Policy) walk(yield func(*Policy) bool) bool {
	more := yield(p)
	for i := 0; more && i < len(p.Routes); i++ {
		more = p.Routes[i].walk(yield)
	}
	return more
}

// setTree replaces the whole tree. One bad route fails it.
func (d *draft) setTree(tree Policy) error {
	switch {
	case tree.Receiver == "":
		return errInvalidObject("root route must specify a default receiver")
	case len(tree.Match)+len(tree.MatchRE)+len(tree.Matchers)+len(tree.ObjectMatchers) > 0:
		return errInvalidObject("root route must not have any matchers")
	case len(tree.MuteTimeIntervals) > 0:
		return errInvalidObject("root route must not have any mute time intervals")
	case len(tree.ActiveTimeIntervals) > 0 && d.st.activeTimings:
		return errInvalidObject("root route must not have any active time intervals")
	}
	for p := range tree.all() {
		if !d.st.activeTimings {
			p.ActiveTimeIntervals = nil
		}
		receiver := p.Receiver
		if d.st.inheritsReceivers {
			receiver = cmp.Or(receiver, tree.Receiver)
		}
		if problem := cmp.Or(p.normalizeMatchers(), p.problem(), d.missingReference(receiver, p.MuteTimeIntervals, p.ActiveTimeIntervals)); problem != "" {
			return errInvalidObject(problem)
		}
	}
	if err := d.checkProvenance(d.Tree.Provenance); err != nil {
		return err
	}
	tree.Provenance = d.by.provenance
	d.Tree = tree
	return nil
}

// resetTree also brings back the default receiver, if it was deleted.
func (d *draft) resetTree() error {
	if err := d.checkProvenance(d.Tree.Provenance); err != nil {
		return err
	}
	receiver := d.st.defaultContactPoint()
	if d.contactPoint(receiver.Name) == nil {
		d.ContactPoints = append(d.ContactPoints, receiver)
	}
	d.Tree = defaultTree(receiver.Name)
	return nil
}

func (p *Policy) problem() string {
	const everyLabel = "..."
	for i, label := range p.GroupBy {
		switch {
		case label == everyLabel:
		case slices.Contains(p.GroupBy, everyLabel):
			return "cannot have wildcard group_by (`...`) and other other labels at the same time"
		case slices.Contains(p.GroupBy[:i], label):
			return fmt.Sprintf("duplicated label %q in group_by", label)
		}
	}
	switch {
	case p.GroupInterval == zeroDuration:
		return "group_interval cannot be zero"
	case p.RepeatInterval == zeroDuration:
		return "repeat_interval cannot be zero"
	}
	return ""
}

// operators are in the order in which Grafana sorts them.
var operators = []string{"=", "!=", "=~", "!~"}

var matcherText = regexp.MustCompile(`^\s*([a-zA-Z_:][a-zA-Z0-9_:]*)\s*(=~|=|!=|!~)\s*((?s).*?)\s*$`)

// parseMatcher reads one matcher. Grafana also takes several in one string. Text that is no matcher gets no operator.
func parseMatcher(text string) [3]string {
	parts := matcherText.FindStringSubmatch(text)
	if parts == nil {
		return [3]string{text}
	}
	if unquoted, err := strconv.Unquote(parts[3]); err == nil {
		parts[3] = unquoted
	}
	return [3]string(parts[1:])
}

// normalizeMatchers sorts the matchers, and returns the problem with the first bad one. It strips the outer quotes of
// values in every profile, although only some releases do.
func (p *Policy) normalizeMatchers() string {
	var parsed, expressions [][3]string
	for _, text := range p.Matchers {
		parsed = append(parsed, parseMatcher(text))
	}
	for name, value := range p.MatchRE {
		expressions = append(expressions, [3]string{name, "=~", value})
	}
	for i, m := range p.ObjectMatchers {
		p.ObjectMatchers[i][2] = strings.TrimSuffix(strings.TrimPrefix(m[2], `"`), `"`)
	}
	for _, m := range slices.Concat(parsed, expressions, p.ObjectMatchers) {
		if problem := matcherProblem(m); problem != "" {
			return problem
		}
	}
	slices.SortFunc(p.ObjectMatchers, compareMatchers)
	slices.SortFunc(parsed, compareMatchers)
	for i, m := range parsed {
		p.Matchers[i] = m[0] + m[1] + strconv.Quote(m[2])
	}
	return ""
}

func compareMatchers(a, b [3]string) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[2], b[2]), slices.Index(operators, a[1])-slices.Index(operators, b[1]))
}

func matcherProblem(m [3]string) string {
	if !slices.Contains(operators, m[1]) {
		return fmt.Sprintf("unsupported match type %q in matcher", m[1])
	}
	if strings.HasSuffix(m[1], "~") {
		if _, err := regexp.Compile("^(?:" + m[2] + ")$"); err != nil {
			return err.Error()
		}
	}
	return ""
}
