package manifests

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/source"
)

// External has patterns for what the cluster or Grafana gets from elsewhere, such as a chart's ConfigMaps.
type External []glob.Glob

// ParseExternal compiles patterns, in which * stands for any text.
func ParseExternal(patterns []string) (external External, _ error) {
	for _, pattern := range patterns {
		compiled, err := glob.Compile(pattern)
		if pattern == "" {
			err = errors.New("it is empty")
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a pattern such as 'monitoring-*' or 'grafana_dashboard=1': %w", pattern, err)
		}
		external = append(external, compiled)
	}
	return external, nil
}

// Matches reports whether a pattern matches one of the names.
func (e External) Matches(names ...string) bool {
	return slices.ContainsFunc(e, func(pattern glob.Glob) bool { return slices.ContainsFunc(names, pattern.Match) })
}

// covers reports whether a pattern matches a name or a label that a reference asks for, with or without its namespace.
func (e External) covers(ref source.Ref) bool {
	names := append([]string{ref.Name, ref.Family}, ref.Names...)
	if selector := ref.Selector; selector != nil {
		names = append(names, metav1.FormatLabelSelector(selector))
		for key, value := range selector.MatchLabels {
			names = append(names, key+"="+value)
		}
		for _, expression := range selector.MatchExpressions {
			if expression.Operator == metav1.LabelSelectorOpExists {
				names = append(names, expression.Key, expression.Key+"=")
			}
			for _, value := range expression.Values {
				if expression.Operator == metav1.LabelSelectorOpIn {
					names = append(names, expression.Key+"="+value)
				}
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && e.Matches(name, ref.Namespace+"/"+name) })
}

// reportMissing reports that none of the references matches anything among the manifests, unless that is expected.
func (c *Cluster) reportMissing(m *Manifest, refs []source.Ref, problem string) {
	switch {
	case slices.ContainsFunc(refs, c.options.External.covers):
	case slices.ContainsFunc(refs, isSecret):
		c.About(m, MissingSecret, "%s; it has to come from elsewhere", problem)
	case c.options.SkipMissing:
		c.addUnlessIgnored(Finding{Position: m.Position, Severity: Warning, Code: MissingSource, Identity: m.identity(), Message: problem + "; it is skipped"}, m)
	default:
		c.About(m, MissingSource, "%s; if it comes from elsewhere, give --external", problem)
	}
}
