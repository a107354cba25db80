package serviceaccount

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

const (
	// tokenKey is the key in a Secret's data.
	tokenKey = "token"
	// recordAnnotation holds a secretRecord as JSON.
	recordAnnotation = "hashboard.dev/token"
	// oldPrefix starts the labels and annotations that grafana-operator gives a token's Secret.
	oldPrefix = "operator.grafana.com/service-account-"
)

// secretRecord says whose a Secret is, and which token it holds. It is written in the same request as the key, so the two always agree.
type secretRecord struct {
	// Resource and Grafana are names in the Secret's namespace. Token is the name in spec.tokens.
	Resource string `json:"resource"`
	Grafana  string `json:"grafana"`
	Token    string `json:"token"`
	// Secret is the name of the Secret that the record was written to. It tells that from a copy.
	Secret string `json:"secret"`

	Current expiringToken `json:"current"`
	// KeyDigest shows whether someone has changed the key. A key is too long to be guessed from its digest.
	KeyDigest string `json:"keyDigest"`
	// Predecessors are the tokens that the Secret held before, each with the end of its overlap.
	Predecessors []expiringToken `json:"predecessors,omitempty"`
}

type expiringToken struct {
	shared.TokenRef
	// Until is by the operator's clock, so that Grafana's may differ. It is zero for a token that never expires.
	Until time.Time `json:"until,omitzero"`
}

// recordOn returns the zero value for a Secret that Hashboard has not written.
func recordOn(secret *corev1.Secret) (record secretRecord) {
	if json.Unmarshal([]byte(secret.Annotations[recordAnnotation]), &record) != nil || record.Secret != secret.Name {
		return secretRecord{}
	}
	return record
}

// labelValue is the value of adapter.TokensOfLabel on an account's Secrets.
func labelValue(uid string) string { return render.DeriveUID(uid) }

// oldLabels are those of the Secrets that grafana-operator made for its resource of the same name.
func oldLabels(a *api.GrafanaServiceAccount) labels.Set {
	return labels.Set{oldPrefix + "name": a.Name, oldPrefix + "instance": a.Spec.InstanceName}
}

// oldRecordOn describes a Secret of grafana-operator's. It lacks Current.Until, which only Grafana knows.
func oldRecordOn(secret *corev1.Secret) secretRecord {
	name := secret.Annotations[oldPrefix+"token-name"]
	id, _ := strconv.ParseInt(secret.Annotations[oldPrefix+"token-id"], 10, 64) // no token has the id 0
	return secretRecord{Token: name, Current: expiringToken{TokenRef: shared.TokenRef{ID: id, Name: name}}, KeyDigest: render.Digest(secret.Data[tokenKey])}
}

// withToken returns a copy of a Secret that holds a key. The Secret gets no owner, because
// the garbage collector would delete it in an uninstall, or under deletionPolicy: Orphan.
func withToken(secret *corev1.Secret, uid string, record secretRecord, key []byte) *corev1.Secret {
	secret, record.Secret = secret.DeepCopy(), secret.Name
	metav1.SetMetaDataLabel(&secret.ObjectMeta, adapter.TokensOfLabel, labelValue(uid))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, recordAnnotation, string(alerting.Encode(record)))
	secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == kindName })
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[tokenKey] = key
	return secret
}
