package grafana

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
	grafanaclient "hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// connection is the settings that the pool was last given, and the parts of the spec that they came from.
type connection struct {
	spec     api.GrafanaSpec
	settings instance.Settings
}

// configurePool gives the pool the settings, and returns their instance. If the API server failed while
// the settings were read, they may well be unchanged, so the last valid settings for the same spec stay in use.
func (r *Reconciler) configurePool(s *scope, settings instance.Settings) *instance.Instance {
	spec := api.GrafanaSpec{External: s.grafana.Spec.External, Client: s.grafana.Spec.Client}
	if fault.Unexpected(settings.Invalid) {
		settings.Invalid = fault.Stable(settings.Invalid)
		if last := s.state.connection; last != nil && last.settings.Invalid == nil &&
			last.settings.Owner == settings.Owner && equality.Semantic.DeepEqual(last.spec, spec) {
			settings = last.settings
		}
	}
	s.state.connection = &connection{*spec.DeepCopy(), settings}
	return r.Pool.Configure(client.ObjectKeyFromObject(s.grafana), settings)
}

// readSettings returns the settings that the spec and its Secrets give, and which generation of each Secret it chose.
func (r *Reconciler) readSettings(ctx context.Context, s *scope) (instance.Settings, []api.Choice) {
	g := s.grafana
	settings := instance.Settings{Owner: g.OwnerID(), Client: grafanaclient.Config{Names: r.settingNames(g)}}
	if g.UsesKubeAuth() {
		settings.Client.Tokens = s.state.tokens
	}
	if g.Spec.External != nil {
		settings.Client.URL = g.Spec.External.URL
	}
	if c := g.Spec.Client; c != nil {
		settings.Client.OrgID, settings.Client.Headers = c.OrgID, c.Headers
		settings.Client.Timeout = time.Duration(c.Timeout) * time.Second
		settings.Client.InsecureSkipVerify = c.TLS != nil && c.TLS.InsecureSkipVerify
	}

	var choices []api.Choice
	for _, ref := range workload.ConnectionRefs(g) {
		pick, err := r.Sources.Resolve(ctx, ref, source.RecordedChoice(g.Status.Choices, ref))
		choices = append(choices, pick.Choice)
		if err == nil {
			err = r.readSecretInto(ctx, g, pick, &settings.Client)
		}
		if err != nil {
			settings.Invalid = cmp.Or(settings.Invalid, fmt.Errorf("spec.%s: %w", ref.Field, err))
		}
	}
	return settings, choices
}

// readSecretInto sets the part of config that the pick's field stands for.
func (r *Reconciler) readSecretInto(ctx context.Context, g *api.Grafana, pick source.Pick, config *grafanaclient.Config) error {
	if pick.Ref.Field == workload.CertificateField {
		data, err := r.Sources.ReadAll(ctx, pick)
		config.CA, config.Cert, config.Key = data[corev1.ServiceAccountRootCAKey], data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]
		if err == nil && len(config.CA)+len(config.Cert)+len(config.Key) == 0 {
			return fault.New(api.ReasonKeyNotFound, "Secret %s has none of ca.crt, tls.crt and tls.key", pick.Winner.Name)
		}
		return err
	}

	content, err := r.Sources.Read(ctx, pick)
	if err != nil {
		return err
	}
	trimmed := strings.TrimSpace(content.Credential())
	switch pick.Ref.Field {
	case workload.TokenField:
		config.Token = trimmed
	case workload.UserField:
		config.User = trimmed
	case workload.PasswordField:
		config.Password = content.Credential()
	default:
		headers := g.Spec.Client.HeadersFrom
		header := headers[slices.IndexFunc(headers, func(h api.HeaderFrom) bool { return workload.HeaderField(h) == pick.Ref.Field })]
		if config.SecretHeaders == nil {
			config.SecretHeaders = map[string]string{}
		}
		config.SecretHeaders[http.CanonicalHeaderKey(header.Name)] = trimmed
	}
	if trimmed == "" {
		return fault.New(api.ReasonKeyNotFound, "%s is empty; give it a value", content.Origin)
	}
	return nil
}

// withManagedAddress points the settings at a managed Grafana, or makes them invalid if no request may be sent there.
func (r *Reconciler) withManagedAddress(s *scope, settings instance.Settings) (_ instance.Settings, notes []string) {
	live := s.live
	if live.notOurs != nil || !workload.Available(live.deployment) || live.service == nil || live.credentials.Applied == nil {
		waiting := fault.New(api.ReasonProgressing, "waiting for Deployment %s to be available", workload.NamesOf(s.grafana).Deployment)
		return invalidate(settings, cmp.Or(live.notOurs, waiting)), nil
	}
	if settings.Invalid == nil {
		settings.Client.URL, notes = s.managedURL()
		settings.Client.Dialer = r.Options.ServiceDialer
		if workload.CheckRollout(live.deployment) == nil {
			settings.Revision = live.deployment.Generation
		}
	}
	return settings, notes
}

// invalidate makes the settings invalid. The cause replaces an unexpected failure to read them, after
// which configurePool would keep the last connection, even to a pod that is gone or a Service that isn't ours.
func invalidate(settings instance.Settings, cause error) instance.Settings {
	if settings.Invalid == nil || fault.Unexpected(settings.Invalid) {
		settings.Invalid = cause
	}
	return settings
}

func withLogin(config grafanaclient.Config, admin workload.Admin) grafanaclient.Config {
	config.User, config.Password, config.Tokens = admin.User, admin.Password, nil
	return config
}

// settingNames returns the fields that errors tell the owner of a Grafana to change.
func (r *Reconciler) settingNames(g *api.Grafana) grafanaclient.SettingNames {
	names := grafanaclient.SettingNames{
		URL: "spec.external.url", Org: "spec.client.orgID", Headers: "spec.client.headers or headersFrom", Timeout: "spec.client.timeout",
		CA:                "the key ca.crt of a Secret named by spec." + workload.CertificateField,
		ClientCertificate: "the keys tls.crt and tls.key of a Secret named by spec." + workload.CertificateField,
	}
	switch {
	case g.Managed():
		names.URL, names.Credentials = "spec.service or the server section of the config", "the Secret "+workload.NamesOf(g).Credentials
		if g.Spec.AdminPassword != nil {
			names.Credentials = "spec.adminUser and spec.adminPassword"
		}
	case g.Spec.External.APIKey != nil:
		names.Credentials = "spec." + workload.TokenField
	default:
		names.Credentials = "spec." + workload.UserField + " and adminPassword"
	}
	if g.PrefersIngress() {
		names.URL = "spec.route, spec.httpRoute or spec.ingress, which spec.client.preferIngress uses"
	}
	if account := r.Options.KubeAuthAccount; g.UsesKubeAuth() {
		names.Credentials = fmt.Sprintf("the token of spec.client.useKubeAuth (sub system:serviceaccount:%s:%s, aud %s)", account.Namespace, account.Name, workload.Audience(g))
	}
	return names
}
