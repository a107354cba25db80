package manifests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Code names a kind of finding. Users put codes in their pipelines and manifests, so none may change or go.
type Code string

// CodeInfo describes a code.
type CodeInfo struct {
	Code     Code
	Severity string
	// CanBeIgnored is false for an error that nothing outside the manifests can put right.
	CanBeIgnored bool
	Summary      string
}

// Codes has every code, in the order of docs/lint.md.
var Codes []CodeInfo

// The errors that can't be ignored.
var (
	BuildFailed        = newCode(Error, false, "build-failed", "A kustomization doesn't build")
	InvalidSyntax      = newCode(Error, false, "invalid-syntax", "A file, a key or a field isn't valid JSON or YAML")
	InvalidManifest    = newCode(Error, false, "invalid-manifest", "kubectl or the API server would refuse a manifest")
	InvalidSpec        = newCode(Error, false, "invalid-spec", "The operator would refuse a resource's spec")
	InvalidContent     = newCode(Error, false, "invalid-content", "Content, layers or patches don't render")
	DuplicateManifest  = newCode(Error, false, "duplicate-manifest", "Two different manifests have one name")
	DuplicateUID       = newCode(Error, false, "duplicate-uid", "Two resources have one uid for the same Grafanas")
	AmbiguousReference = newCode(Error, false, "ambiguous-reference", "A selector or reference matches too much")
	MissingKey         = newCode(Error, false, "missing-key", "A ConfigMap or Secret lacks the key that is asked for")
	FolderCycle        = newCode(Error, false, "folder-cycle", "A folder is its own ancestor")
	TooLarge           = newCode(Error, false, "too-large", "An object is over the 1 MiB that Kubernetes takes")
	DownloadFailed     = newCode(Error, false, "download-failed", "Content can't be downloaded")
)

// The errors that may be wrong, because the cluster can have more than the manifests.
var (
	MissingSource   = newCode(Error, true, "missing-source", "A ConfigMap or PrometheusRule isn't among the manifests")
	MissingResource = newCode(Error, true, "missing-resource", "A GrafanaFolder or GrafanaDatasource isn't among the manifests")
	ClaimNotRenamed = newCode(Error, true, "claim-not-renamed", "An existingClaim wasn't renamed with its PVC")
)

// The warnings.
var (
	RepeatedPanelID    = newCode(Warning, true, "repeated-panel-id", "Two panels of a dashboard have one id")
	UndefinedVariable  = newCode(Warning, true, "undefined-variable", "A dashboard uses a variable that it doesn't define")
	UndefinedInput     = newCode(Warning, true, "undefined-input", "A dashboard's datasource is an input or variable that nothing defines")
	UnknownDatasource  = newCode(Warning, true, "unknown-datasource", "A dashboard uses a datasource that the manifests don't provide")
	InvalidRefresh     = newCode(Warning, true, "invalid-refresh", "A refresh isn't a duration, or is below Grafana's minimum")
	LikelyDuplicateUID = newCode(Warning, true, "likely-duplicate-uid", "Two objects have one uid, and may go to the same Grafana")
	MissingSecret      = newCode(Warning, true, "missing-secret", "A Secret isn't among the manifests, or is encrypted")
	NoGrafana          = newCode(Warning, true, "no-grafana", "A resource selects none of the Grafanas among the manifests")
	NoPolicy           = newCode(Warning, true, "no-policy", "None of the policies among the manifests selects a route")
	UnknownType        = newCode(Warning, true, "unknown-type", "A contact point has a type that Hashboard doesn't know")
	SetWarning         = newCode(Warning, true, "set-warning", "A set skips, ignores or misplaces something")
	LeftOut            = newCode(Warning, true, "left-out", "A manifest looks like Hashboard's, and Hashboard doesn't read it")
	NotBuilt           = newCode(Warning, true, "not-built", "A kustomization was not built")
	KustomizeWarning   = newCode(Warning, true, "kustomize-warning", "kustomize warns of something, such as a deprecated field")
	RepeatedKey        = newCode(Warning, true, "repeated-key", "A key is repeated inside a manifest")
	EndMarker          = newCode(Warning, true, "end-marker", "kubectl mishandles a line of three dots")
	ClientSideTooLarge = newCode(Warning, true, "client-side-size", "Client-side apply refuses an object of this size")
	ClientSideNull     = newCode(Warning, true, "client-side-null", "Client-side apply drops a null")
	FluxSubstitution   = newCode(Warning, true, "flux-substitution", "Flux's postBuild would substitute a variable")
	DeletionOrder      = newCode(Warning, true, "deletion-order", "Argo CD would delete a Grafana together with its dashboards")
	InvalidIgnore      = newCode(Warning, true, "invalid-ignore", "An annotation lists a code that is unknown or can't be ignored")
)

func newCode(severity string, canBeIgnored bool, code Code, summary string) Code {
	Codes = append(Codes, CodeInfo{code, severity, canBeIgnored, summary})
	return code
}

// Info returns the zero value for an unknown code.
func (c Code) Info() CodeInfo {
	if i := slices.IndexFunc(Codes, func(info CodeInfo) bool { return info.Code == c }); i >= 0 {
		return Codes[i]
	}
	return CodeInfo{}
}

// CheckIgnorable says why a code that a user has written can't be ignored, or returns nil.
func (c Code) CheckIgnorable() error {
	switch info := c.Info(); {
	case info.CanBeIgnored:
		return nil
	case info.Code != "":
		return fmt.Errorf("%s can't be ignored, as the apply or the operator would fail on it", c)
	}
	distance := func(info CodeInfo) int {
		return levenshtein.ComputeDistance(strings.ToLower(string(c)), string(info.Code))
	}
	nearest := slices.MinFunc(Codes, func(a, b CodeInfo) int { return distance(a) - distance(b) })
	return fmt.Errorf("%.40q is not a code; the nearest is %s, and docs/lint.md lists them all", c, nearest.Code)
}
