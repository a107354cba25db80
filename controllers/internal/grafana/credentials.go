package grafana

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
	grafanaclient "hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/workload"
)

// rotationTimeout keeps a Grafana that hangs from holding a worker, whatever its client.timeout.
const rotationTimeout = 10 * time.Second

// reconcileCredentials writes the two admin Secrets, and returns the login that Grafana should have.
func (r *Reconciler) reconcileCredentials(ctx context.Context, s *scope, in workload.Inputs) (workload.Admin, error) {
	live := s.live.credentials
	// The database on a PVC that is new to this Grafana may have the login of another Grafana, as after a rename.
	var others corev1.SecretList
	if in.PVC = live.PVCInUse(s.grafana, s.live.deployment); live.PVCIsNew(in.PVC) {
		if err := r.Cluster.APIReader.List(ctx, &others, client.InNamespace(s.grafana.Namespace), client.HasLabels{api.GrafanaLabel}); err != nil {
			return workload.Admin{}, err
		}
	}
	next, wanted, err := workload.PlanCredentials(s.grafana, in, live, workload.InheritedAdmin(in.PVC, others.Items), s.dataOutlivesGrafana(), rand.Text)
	if err == nil {
		err = r.saveSecret(ctx, s, live.Wanted, next.Wanted)
	}
	if err == nil {
		err = r.saveSecret(ctx, s, live.Applied, next.Applied)
	}
	if err != nil {
		return workload.Admin{}, err
	}
	s.live.credentials = next
	return wanted, nil
}

// saveSecret fails if the Secret has changed since it was read. An apply could overwrite a password that exists nowhere else.
func (r *Reconciler) saveSecret(ctx context.Context, s *scope, live, next *corev1.Secret) error {
	if equality.Semantic.DeepEqual(live, next) {
		return nil
	}
	return r.write(s, "Secret "+next.Name, next.ObjectMeta, func() error {
		if live == nil {
			return r.Cluster.Client.Create(ctx, next)
		}
		return r.Cluster.Client.Patch(ctx, next, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	})
}

// rotateAdmin gives Grafana the wanted login, if there is one, and then records that login in the Secret <name>-admin-applied.
func (r *Reconciler) rotateAdmin(ctx context.Context, s *scope, config grafanaclient.Config, wanted workload.Admin) error {
	secret := s.live.credentials.Applied
	applied := workload.AdminIn(secret)
	if wanted == (workload.Admin{}) || wanted == applied {
		return nil
	}
	next := secret.DeepCopy()
	wanted.WriteTo(next)
	err := r.write(s, "the admin password", []workload.Admin{applied, wanted}, func() error {
		// A password that Grafana has and the Secret lacks would lock the operator out, so a dry run comes first.
		patch := client.MergeFromWithOptions(secret, client.MergeFromWithOptimisticLock{})
		if err := r.Cluster.Client.Patch(ctx, next.DeepCopy(), patch, client.DryRunAll); err != nil {
			return err
		}
		return r.changeLogin(ctx, config, applied, wanted)
	})
	if err != nil {
		return fmt.Errorf("the new admin credentials are not in use yet: %w", err)
	}
	if err := r.saveSecret(ctx, s, secret, next); err != nil {
		return err
	}
	s.live.credentials.Applied = next
	r.Cluster.Event(s.grafana, corev1.EventTypeNormal, api.ReasonPasswordRotated, "Grafana has the new admin credentials")
	return nil
}

func (r *Reconciler) changeLogin(ctx context.Context, config grafanaclient.Config, applied, wanted workload.Admin) error {
	ctx, cancel := context.WithTimeout(ctx, rotationTimeout)
	defer cancel()
	as := func(admin workload.Admin, do func(*grafanaclient.Client) error) error {
		c, err := r.Pool.Connect(withLogin(config, admin))
		if err != nil {
			return err
		}
		defer c.Close()
		return do(c)
	}

	if wanted.Password != applied.Password {
		// The request uses the wanted name, so that a user who has been renamed in Grafana gets the new password too.
		err := as(workload.Admin{User: wanted.User, Password: applied.Password}, func(c *grafanaclient.Client) error { return c.ChangePassword(ctx, wanted.Password) })
		if fault.Reason(err) != api.ReasonUnauthorized {
			return err
		}
	}
	// Grafana may have the wanted login already: from a person, or from the operator just before a crash.
	err := as(wanted, func(c *grafanaclient.Client) error { return c.SignIn(ctx) })
	if wanted.User != applied.User && fault.Reason(err) == api.ReasonUnauthorized {
		return fmt.Errorf("only the password is changed for you, so rename the user in Grafana first: %w", err)
	}
	return err
}
