package controllers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
)

// connection is the settings that the pool was last given, and the parts of the spec that they came from.
type connection struct {
	spec     api.GrafanaSpec
	settings instance.Settings
}

// connectTo gives the pool the settings, and returns their instance. Settings that could not be
// read are not known to have changed, so the last ones stay if they were valid and are for the same spec.
func (p *grafanaPass) connectTo(settings instance.Settings) *instance.Instance {
	spec := api.GrafanaSpec{External: p.grafana.Spec.External, Client: p.grafana.Spec.Client}
	if fault.Unexpected(settings.Invalid) {
		settings.Invalid = fault.Stable(settings.Invalid)
		p.fail(settings.Invalid)
		if last := p.memory.connection; last != nil && last.settings.Invalid == nil &&
			last.settings.Owner == settings.Owner && equality.Semantic.DeepEqual(last.spec, spec) {
			settings = last.settings
		}
	}
	p.memory.connection = &connection{*spec.DeepCopy(), settings}
	return p.pool.Configure(client.ObjectKeyFromObject(p.grafana), settings)
}

// settingsOf reads a Grafana's Secrets, and returns which generation of each it chose.
func (r *grafanaReconciler) settingsOf(ctx context.Context, g *api.Grafana) (instance.Settings, []api.Choice) {
	settings := instance.Settings{Owner: g.OwnerID(), Client: grafana.Config{Names: instance.SettingNames(g)}}
	if g.Spec.External != nil {
		settings.Client.URL = g.Spec.External.URL
	}
	if c := g.Spec.Client; c != nil {
		settings.Client.OrgID, settings.Client.Headers = c.OrgID, c.Headers
		settings.Client.Timeout = time.Duration(c.Timeout) * time.Second
		settings.Client.InsecureSkipVerify = c.TLS != nil && c.TLS.InsecureSkipVerify
	}

	var choices []api.Choice
	for _, ref := range instance.ConnectionRefs(g) {
		past, _ := choiceFor(g.Status.Choices, ref)
		pick, err := r.sources.Resolve(ctx, ref, past)
		choices = append(choices, pick.Choice)
		if err == nil {
			err = r.readSecret(ctx, g, pick, &settings.Client)
		}
		if err != nil {
			settings.Invalid = cmp.Or(settings.Invalid, fmt.Errorf("spec.%s: %w", ref.Field, err))
		}
	}
	return settings, choices
}

func (r *grafanaReconciler) readSecret(ctx context.Context, g *api.Grafana, pick source.Pick, config *grafana.Config) error {
	if pick.Ref.Field == instance.CertificateField {
		data, err := r.sources.ReadAll(ctx, pick)
		config.CA, config.Cert, config.Key = data[corev1.ServiceAccountRootCAKey], data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]
		if err == nil && len(config.CA)+len(config.Cert)+len(config.Key) == 0 {
			return fault.New(api.ReasonKeyNotFound, "Secret %s has none of ca.crt, tls.crt and tls.key", pick.Winner.Name)
		}
		return err
	}

	content, err := r.sources.Read(ctx, pick)
	if err != nil {
		return err
	}
	value := content.Credential()
	switch pick.Ref.Field {
	case instance.TokenField:
		config.Token = strings.TrimSpace(value)
	case instance.UserField:
		config.User = strings.TrimSpace(value)
	case instance.PasswordField:
		config.Password = value
	default:
		headers := g.Spec.Client.HeadersFrom
		header := headers[slices.IndexFunc(headers, func(h api.HeaderFrom) bool { return instance.HeaderField(h) == pick.Ref.Field })]
		if config.SecretHeaders == nil {
			config.SecretHeaders = map[string]string{}
		}
		config.SecretHeaders[http.CanonicalHeaderKey(header.Name)] = strings.TrimSpace(value)
	}
	if strings.TrimSpace(value) == "" {
		return fault.New(api.ReasonKeyNotFound, "%s is empty; give it a value", content.Origin)
	}
	return nil
}
