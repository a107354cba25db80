package manifests

import (
	"slices"
	"strings"
	"unicode"
)

// IgnoreAnnotation lists the codes of the findings that are not reported for a manifest, or for the content of a ConfigMap.
const IgnoreAnnotation = "hashboard.dev/lint-ignore"

// ParseCodes splits a list at commas and white space.
func ParseCodes(list string) (codes []Code) {
	for _, word := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		codes = append(codes, Code(word))
	}
	return codes
}

// IgnoredCodes returns what the manifest's annotation lists. It returns nothing for nil, which stands for a bare file.
func (m *Manifest) IgnoredCodes() []Code {
	if m == nil {
		return nil
	}
	return ParseCodes(m.GetAnnotations()[IgnoreAnnotation])
}

// addUnlessIgnored only counts a finding that the options or one of the manifests ignore.
func (r *Report) addUnlessIgnored(finding Finding, by ...*Manifest) {
	listed := slices.Contains(r.ignore, finding.Code) ||
		slices.ContainsFunc(by, func(m *Manifest) bool { return slices.Contains(m.IgnoredCodes(), finding.Code) })
	if finding.Severity == "" {
		finding.Severity = finding.Code.Info().Severity
	}
	switch {
	case listed && finding.Code.Info().CanBeIgnored:
		r.countIgnored(finding)
	case !slices.Contains(r.Findings, finding):
		if r.Findings = append(r.Findings, finding); finding.Severity == Error {
			r.Errors++
		}
	}
}

func (r *Report) countIgnored(finding Finding) {
	if !slices.Contains(r.ignored, finding) {
		r.ignored = append(r.ignored, finding)
		r.Ignored++
	}
}
