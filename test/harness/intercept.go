package harness

import (
	"net/http"

	"k8s.io/client-go/rest"
)

// Interceptor handles a request to the API server. It may delay it, answer it, or pass it on to next.
type Interceptor func(request *http.Request, next http.RoundTripper) (*http.Response, error)

// Intercept returns a copy of credentials whose every request goes through handle.
func Intercept(credentials *rest.Config, handle Interceptor) *rest.Config {
	credentials = rest.CopyConfig(credentials)
	credentials.Wrap(func(next http.RoundTripper) http.RoundTripper { return intercepted{handle, next} })
	return credentials
}

type intercepted struct {
	handle Interceptor
	next   http.RoundTripper
}

func (i intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	return i.handle(request, i.next)
}
