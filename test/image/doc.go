// Package image describes the operator's image as users get it: the commands of docs/install.md build
// it, push it to a registry and deploy it, and it then runs as its Deployment says.
//
// There is no kubelet or container engine, so the specs play a node with Linux's namespaces.
package image
