package packaging

import (
	"fmt"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"hashboard.dev/hashboard/internal/cli"
)

var _ = Describe("The chart's downloadCA", Label("chart"), func() {
	It("is mounted where the flag says", func() {
		items := func(key string) []corev1.KeyToPath { return []corev1.KeyToPath{{Key: key, Path: "ca.crt"}} }
		configMap := func(name, key string) corev1.VolumeSource {
			return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Items: items(key)}}
		}
		for values, want := range map[string]corev1.VolumeSource{
			"{configMap: '123', key: trust.pem}":  configMap("123", "trust.pem"),
			"{secret: corp}":                      {Secret: &corev1.SecretVolumeSource{SecretName: "corp", Items: items("ca.crt")}},
			fmt.Sprintf("{pem: %q}", certificate): configMap("hashboard-download-ca", "ca.crt"),
		} {
			pod := render("shop", "downloadCA: "+values).deployment("shop").Template.Spec
			mount := pod.Containers[0].VolumeMounts[0]
			Expect(pod.Volumes).To(Equal([]corev1.Volume{{Name: mount.Name, VolumeSource: want}}), values)

			run, rest, err := cli.New(nil).Find(pod.Containers[0].Args)
			Expect(err).NotTo(HaveOccurred())
			Expect(run.ParseFlags(rest)).To(Succeed())
			Expect(run.Flags().GetString("download-ca-file")).To(Equal(path.Join(mount.MountPath, "ca.crt")))
		}
	})

	It("is stored if it is inline, and rolls the pod when it changes", func() {
		with := func(pem string) objects {
			return render(system, fmt.Sprintf("{podAnnotations: {a: b}, downloadCA: {pem: %q}}", pem))
		}
		one, two := with(certificate), with(certificate+certificate)
		Expect(one["ConfigMap/"+system+"/hashboard-download-ca"].Object["data"]).To(Equal(map[string]any{"ca.crt": certificate}))
		Expect(one.deployment(system).Template.Annotations).To(And(HaveKeyWithValue("a", "b"), Not(Equal(two.deployment(system).Template.Annotations))))
	})

	It("is refused if it has mistakes", func() {
		for values, want := range map[string]string{"{configMap: a, secret: b}": "set only one of", "{pem: ca.crt}": "BEGIN CERTIFICATE"} {
			_, err := template(system, "downloadCA: "+values)
			Expect(err).To(MatchError(ContainSubstring(want)))
		}
		// The values of an earlier release have no such key.
		Expect(render(system, "downloadCA: null").deployment(system).Template.Spec.Volumes).To(BeEmpty())
	})
})

const certificate = "# ours\r\n-----BEGIN CERTIFICATE-----\r\nMIIB\r\n-----END CERTIFICATE-----\r\n"
