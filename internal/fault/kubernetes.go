package fault

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// fromAPIServer reports whether an error without a reason came from the API server. The Grafana client and the
// downloader give all their errors a reason, so any other failed HTTP request was to the API server.
func fromAPIServer(err error) bool {
	return errors.As(err, new(apierrors.APIStatus)) || meta.IsNoMatchError(err) || noReply(err)
}

// client-go exports no type for a reply that breaks off, or for a request that timed out before it was sent.
var clientGoFailure = regexp.MustCompile(`error when reading response body|client rate limiter Wait returned an error`)

func noReply(err error) bool {
	var request *url.Error
	return errors.As(err, &request) && request.Op != "parse" || clientGoFailure.MatchString(err.Error())
}

// These match the parts of a message that differ between two tries that fail for the same cause.
// They work on text, as that is how the API server passes on a webhook's failure.
var (
	requestURL = regexp.MustCompile(`\b(Get|Post|Put|Patch|Delete) "https?://[^"]*": `)
	socket     = regexp.MustCompile(`\b(dial|read|write) (tcp|udp)[46]? \S+: `)
	hangUp     = regexp.MustCompile(`(((read|write): )?(connection reset by peer|broken pipe)|(unexpected )?\bEOF|stream error: .*|http2: .*)$`)
	identifier = regexp.MustCompile(`(?i)\b([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})\b`)
	namedID    = regexp.MustCompile(`(?i)\b((request|trace|correlation)[-_ ]?id"?[=: ]+"?)[\w.-]+`)
	timestamp  = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
)

type stable struct {
	message string
	error
}

func (s stable) Error() string { return s.message }
func (s stable) Unwrap() error { return s.error }

// Stable takes addresses, ids and times out of an Unexpected error's message, because a message that
// changes with each try would cause a status write each time. Other errors are returned as they are.
func Stable(err error) error {
	if !Unexpected(err) {
		return err
	}
	message := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok && noReply(err) {
		message = strings.Replace(message, request.Error(), "cannot reach the API server: "+request.Err.Error(), 1)
	}
	message = requestURL.ReplaceAllString(message, "")
	message = socket.ReplaceAllString(message, "")
	message = hangUp.ReplaceAllString(message, "the connection was closed")
	message = namedID.ReplaceAllString(message, "${1}…")
	message = identifier.ReplaceAllString(message, "…")
	return stable{timestamp.ReplaceAllString(message, "…"), err}
}
