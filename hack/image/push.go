package main

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// push uses the login of Docker or Podman, credential helpers included.
func push(tag name.Tag, index v1.ImageIndex) error {
	return pushError(tag, remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)))
}

// checkPush fails if the registry can't be reached, or would refuse a push.
func checkPush(tag name.Tag) error {
	return pushError(tag, remote.CheckPushPermission(tag, authn.DefaultKeychain, remote.DefaultTransport))
}

func pushError(tag name.Tag, err error) error {
	if err == nil {
		return nil
	}
	if reply, ok := errors.AsType[*transport.Error](err); ok && (reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden) {
		err = fmt.Errorf("%w\nCheck the repository's name, and log in with `docker login %[2]s`, or the same command of podman or crane", err, tag.RegistryStr())
	}
	return fmt.Errorf("IMG: can't push to %s: %w", tag, err)
}
