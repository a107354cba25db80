package workload

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// The keys of the two Secrets. Only the applied one has the last two.
const (
	userKey     = "GF_SECURITY_ADMIN_USER"
	passwordKey = "GF_SECURITY_ADMIN_PASSWORD"
	saltKey     = "salt"
	claimKey    = "claim"
)

// Admin is a login.
type Admin struct{ User, Password string }

// AdminIn reads a Secret, which may be nil. A trailing newline is an editor's.
func AdminIn(secret *corev1.Secret) Admin {
	if secret == nil {
		return Admin{}
	}
	return Admin{strings.TrimSpace(string(secret.Data[userKey])), strings.Trim(string(secret.Data[passwordKey]), "\r\n")}
}

// WriteTo puts the login into a Secret.
func (a Admin) WriteTo(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[userKey], secret.Data[passwordKey] = []byte(a.User), []byte(a.Password)
}

func (a Admin) or(other Admin) Admin {
	return Admin{cmp.Or(a.User, other.User), cmp.Or(a.Password, other.Password)}
}

// Credentials are a Grafana's two Secrets. Grafana takes a password from its environment only
// as it creates its database, so changing it later needs the old one, which Applied keeps.
type Credentials struct{ Wanted, Applied *corev1.Secret }

// Salt is random and never changes.
func (c Credentials) Salt() []byte { return c.Applied.Data[saltKey] }

// ClaimIsNew reports whether g mounts another claim than the one that the applied login is for.
func (c Credentials) ClaimIsNew(g *api.Grafana) bool {
	return MountedClaim(g) != "" && (c.Applied == nil || string(c.Applied.Data[claimKey]) != MountedClaim(g))
}

// Inherited returns the login that another Grafana has applied to the claim that g mounts, as before a rename.
func Inherited(g *api.Grafana, secrets []corev1.Secret) Admin {
	for i := range secrets {
		if string(secrets[i].Data[claimKey]) == MountedClaim(g) {
			return AdminIn(&secrets[i])
		}
	}
	return Admin{}
}

// PlanCredentials returns the Secrets as they should be, and the login that Grafana should have.
// random is called only for what is missing.
func PlanCredentials(g *api.Grafana, in Inputs, live Credentials, inherited Admin, dataKept bool, random func() string) (Credentials, Admin, error) {
	names := NamesOf(g)
	if live.Applied != nil {
		if err := CheckOurs(g, "Secret", live.Applied); err != nil {
			return live, Admin{}, err
		}
	}
	applied := inherited.or(AdminIn(live.Applied))
	wanted := Admin{in.Config["security"]["admin_user"], in.Config["security"]["admin_password"]}.or(AdminIn(live.Wanted))
	if wanted.Password == "" && live.Wanted != nil {
		return live, Admin{}, fault.New(api.ReasonKeyNotFound, "Secret %s has no %s", names.Credentials, passwordKey)
	}
	if wanted = wanted.or(applied).or(Admin{User: "admin"}); wanted.Password == "" {
		wanted.Password = random()
	}

	keep := dataKept || !OnSQLite(g, in) || hasOwnDataVolume(g)
	prepare := func(secret *corev1.Secret, name string, admin Admin) *corev1.Secret {
		// Once kept, they stay kept: a claim that the spec used to name may still be there.
		owned := !keep && (secret == nil || OwnedBy(g, secret) || DeletesClaim(g))
		secret = cmp.Or(secret.DeepCopy(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: name, Labels: Labels(g)}})
		SetOwned(g, secret, owned)
		if AdminIn(secret) != admin {
			admin.WriteTo(secret)
		}
		return secret
	}
	next := Credentials{Wanted: live.Wanted, Applied: prepare(live.Applied, names.Applied, applied.or(wanted))}
	if live.Wanted == nil || CheckOurs(g, "Secret", live.Wanted) == nil {
		next.Wanted = prepare(live.Wanted, names.Credentials, wanted)
	}
	if len(next.Salt()) == 0 {
		next.Applied.Data[saltKey] = []byte(random())
	}
	if claim := MountedClaim(g); claim != "" {
		next.Applied.Data[claimKey] = []byte(claim)
	}
	return next, wanted, nil
}

// hasOwnDataVolume reports whether an override puts the data on something that may outlive the pod.
func hasOwnDataVolume(g *api.Grafana) bool {
	return slices.ContainsFunc(overriddenPod(g).Volumes, func(volume corev1.Volume) bool {
		return volume.Name == dataVolume && volume.EmptyDir == nil && (!DeletesClaim(g) ||
			volume.PersistentVolumeClaim == nil || volume.PersistentVolumeClaim.ClaimName != NamesOf(g).Claim)
	})
}
