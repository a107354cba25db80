package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const labelSelector = "[LabelSelector](https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#resources-that-support-set-based-requirements)"

// kubernetesTypes identifies Kubernetes types by their sorted field names, because a CRD keeps no type names.
var kubernetesTypes = map[string]string{
	"apiGroup kind name":           "Kubernetes TypedLocalObjectReference",
	"matchExpressions matchLabels": labelSelector,
	"lastTransitionTime message observedGeneration reason status type": "Kubernetes Condition",
}

func kubernetesType(s schema) string {
	// Hashboard's own references also have only a name, but theirs is required.
	if _, named := s.Properties["name"]; named && len(s.Properties) == 1 && len(s.Required) == 0 {
		return "Kubernetes LocalObjectReference"
	}
	return kubernetesTypes[strings.Join(slices.Sorted(maps.Keys(s.Properties)), " ")]
}

// isSelector reports whether an object embeds a LabelSelector.
func isSelector(s schema) bool {
	_, has := s.Properties["matchExpressions"]
	return has
}

// markup keeps <name> and * in a comment from being taken for Markdown.
var markup = strings.NewReplacer("<", "&lt;", "*", `\*`)

func prose(text string) string {
	spans := strings.Split(strings.Join(strings.Fields(text), " "), "`")
	for i := 0; i < len(spans); i += 2 {
		spans[i] = markup.Replace(spans[i])
	}
	return strings.Join(spans, "`")
}

func describe(s schema) string {
	return strings.TrimSpace(prose(s.Description) + " " + strings.Join(limits(s), " "))
}

// limits returns a sentence for each validation rule and default of a field.
func limits(s schema) (sentences []string) {
	add := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if len(s.Enum) > 0 {
		var values []string
		for _, value := range s.Enum {
			values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
		}
		add("One of %s.", strings.Join(values, ", "))
	}
	if s.Default != nil && s.Type != "object" {
		add("Default: `%s`.", s.Default.Raw)
	}
	if s.Minimum != nil {
		add("At least %.0f.", *s.Minimum)
	}
	if s.Maximum != nil {
		add("At most %.0f.", *s.Maximum)
	}
	if s.MaxLength != nil {
		add("At most %d characters.", *s.MaxLength)
	}
	if s.MaxItems != nil {
		add("At most %d items.", *s.MaxItems)
	}
	if s.Pattern != "" && !s.XIntOrString {
		add("Matches `%s`.", s.Pattern)
	}
	for _, rule := range s.XValidations {
		if rule.Message != "" {
			add("Rule: %s.", prose(rule.Message))
		}
	}
	return sentences
}
