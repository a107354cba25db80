package managed

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

func TestAnUnmountedClaimKeepsItsPasswordThroughARotation(t *testing.T) {
	s := start(t)
	s.runOnVolume(false, "")
	onClaim := s.Grafana.CurrentPassword()
	s.run("{}")
	s.wantPassword("second-password")
	s.ExpectEvent(team, "PasswordRotated")

	// A rollout that is refused leaves the old pod, which must not be taken for the claim's.
	s.Apply(team, s.storage("1Gi", "")+"service: {spec: {type: Nonesuch}}")
	s.ExpectFailure(team, api.ReasonRejected, "Nonesuch")
	s.finishRollout("team")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	s.declare(s.storage("1Gi", ""))
	// Recreate ends the old pod first, so no request is under way as the database changes.
	s.patchStatus(s.deployment(), `{"readyReplicas":0,"availableReplicas":0}`)
	s.StopOperator()
	s.Grafana.Wipe()
	s.Grafana.SetAdminPassword(onClaim)
	s.StartOperator()
	s.finishRollout("team")
	s.ExpectReady(team)
	s.Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))
}

func TestCredentialsStayWithAClaimThatAnotherOwnerKeeps(t *testing.T) {
	s := start(t)
	s.createClaim(metav1.ObjectMeta{Name: "team-pvc", OwnerReferences: s.rival()})
	s.run(s.storage("1Gi", "retentionPolicy: Delete"))
	s.remove()
	s.Expect(s.claim().DeletionTimestamp).To(BeNil())
	s.Expect(s.secret("team-admin-applied")).NotTo(BeNil())
}

func TestCredentialsStayWithAClaimThatWasMountedBefore(t *testing.T) {
	s := start(t)
	s.createClaim(metav1.ObjectMeta{Name: "data"})
	s.run("persistentVolumeClaim: {existingClaim: data}")
	s.run(s.storage("1Gi", "retentionPolicy: Delete"))
	s.remove()
	s.Expect(s.secret("team-admin-applied")).NotTo(BeNil())
}

func TestAPasswordThatGrafanaWouldExpandIsRefused(t *testing.T) {
	s := start(t)
	s.wantPassword("hunter2${HOME}")
	s.Apply(team, "{}")
	s.ExpectFailure(team, api.ReasonInvalidContent, "team-admin-credentials", "expand")
	s.Expect(s.Ready(team)).NotTo(ContainSubstring("hunter2"))
	s.Expect(s.deployment()).To(BeNil())
}
