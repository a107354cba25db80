// Package fault gives errors the condition reason that users see.
package fault

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	api "hashboard.dev/hashboard/api/v1beta1"
)

type fault struct {
	reason string
	error
}

func (f fault) Reason() string { return f.reason }
func (f fault) Unwrap() error  { return f.error }

// New is fmt.Errorf with a reason.
func New(reason, format string, args ...any) error {
	return fault{reason, fmt.Errorf(format, args...)}
}

// Reason returns the outermost reason in err's chain, or "" for nil. Without
// one, it is KubernetesError for the API server's errors and InternalError for the rest.
func Reason(err error) string {
	if err == nil {
		return ""
	}
	var reasoned interface{ Reason() string }
	if errors.As(err, &reasoned) {
		return reasoned.Reason()
	}
	if fromAPIServer(err) {
		return api.ReasonKubernetesError
	}
	return api.ReasonInternalError
}

// Unexpected reports whether err is a failure of the API server or the operator, and so says nothing about the
// user's input or about Grafana. No watch shows when such a failure ends, so the work has to be tried again.
func Unexpected(err error) bool {
	reason := Reason(err)
	return reason == api.ReasonKubernetesError || reason == api.ReasonInternalError
}

// List joins names for a message, and counts those past the first few.
func List(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Clip shortens text to at most limit bytes without splitting a character.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// OneLine replaces control characters with spaces, so that text from a user or from Grafana cannot break a table or control a terminal.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
