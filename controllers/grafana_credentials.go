package controllers

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/workload"
)

// rotationTimeout keeps a Grafana that hangs from holding a worker, whatever its client.timeout.
const rotationTimeout = 10 * time.Second

// keepCredentials returns the login that Grafana should have.
func (p *grafanaPass) keepCredentials(ctx context.Context, in workload.Inputs) (workload.Admin, error) {
	live := p.found.credentials
	var others corev1.SecretList
	if in.Claim = live.ClaimInUse(p.grafana, p.found.deployment); live.ClaimIsNew(in.Claim) {
		if err := p.live.List(ctx, &others, client.InNamespace(p.grafana.Namespace), client.HasLabels{api.GrafanaLabel}); err != nil {
			return workload.Admin{}, err
		}
	}
	next, wanted, err := workload.PlanCredentials(p.grafana, in, live, workload.Inherited(in.Claim, others.Items), p.dataKept(), rand.Text)
	if err == nil {
		err = p.saveSecret(ctx, live.Wanted, next.Wanted)
	}
	if err == nil {
		err = p.saveSecret(ctx, live.Applied, next.Applied)
	}
	if err != nil {
		return workload.Admin{}, err
	}
	p.found.credentials = next
	return wanted, nil
}

// saveSecret never overwrites what it hasn't seen, as an apply could: a password may exist nowhere else.
func (p *grafanaPass) saveSecret(ctx context.Context, live, next *corev1.Secret) error {
	if equality.Semantic.DeepEqual(live, next) {
		return nil
	}
	return p.attempt("Secret "+next.Name, next.ObjectMeta, func() error {
		if live == nil {
			return p.writer.Create(ctx, next)
		}
		return p.writer.Patch(ctx, next, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	})
}

func signedIn(config grafana.Config, admin workload.Admin) grafana.Config {
	config.User, config.Password = admin.User, admin.Password
	return config
}

// rotate gives Grafana the wanted login, if there is one, and then records it as applied.
func (p *grafanaPass) rotate(ctx context.Context, config grafana.Config, wanted workload.Admin) error {
	record := p.found.credentials.Applied
	applied := workload.AdminIn(record)
	if wanted == (workload.Admin{}) || wanted == applied {
		return nil
	}
	next := record.DeepCopy()
	wanted.WriteTo(next)
	err := p.attempt("the admin password", []workload.Admin{applied, wanted}, func() error {
		// A password that Grafana has and the Secret lacks would lock the operator out, so a dry run comes first.
		patch := client.MergeFromWithOptions(record, client.MergeFromWithOptimisticLock{})
		if err := p.writer.Patch(ctx, next.DeepCopy(), patch, client.DryRunAll); err != nil {
			return err
		}
		return p.changeLogin(ctx, config, applied, wanted)
	})
	if err != nil {
		return fmt.Errorf("the new admin credentials are not in use yet: %w", err)
	}
	if err := p.saveSecret(ctx, record, next); err != nil {
		return err
	}
	p.found.credentials.Applied = next
	p.event(p.grafana, corev1.EventTypeNormal, api.ReasonPasswordRotated, "Grafana has the new admin credentials")
	return nil
}

func (p *grafanaPass) changeLogin(ctx context.Context, config grafana.Config, applied, wanted workload.Admin) error {
	ctx, cancel := context.WithTimeout(ctx, rotationTimeout)
	defer cancel()
	as := func(admin workload.Admin, do func(*grafana.Client) error) error {
		connection, err := p.pool.Connect(signedIn(config, admin))
		if err != nil {
			return err
		}
		defer connection.Close()
		return do(connection)
	}

	if wanted.Password != applied.Password {
		// Under the wanted name, so that a user who has been renamed in Grafana gets the new password too.
		err := as(workload.Admin{User: wanted.User, Password: applied.Password}, func(c *grafana.Client) error { return c.ChangePassword(ctx, wanted.Password) })
		if fault.Reason(err) != api.ReasonUnauthorized {
			return err
		}
	}
	// Grafana may have them already: from a person, or from us just before a crash.
	err := as(wanted, func(c *grafana.Client) error { return c.SignIn(ctx) })
	if wanted.User != applied.User && fault.Reason(err) == api.ReasonUnauthorized {
		return fmt.Errorf("only the password is changed for you, so rename the user in Grafana first: %w", err)
	}
	return err
}
