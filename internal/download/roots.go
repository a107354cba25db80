package download

import (
	"crypto/x509"
	"fmt"
	"os"

	"hashboard.dev/hashboard/internal/render"
)

// roots returns the authorities to trust, or nil for the system's alone.
func (o Options) roots() (*x509.CertPool, error) {
	if o.CAFile == "" {
		return o.RootCAs, nil
	}
	content, err := os.ReadFile(o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--download-ca-file: %w", err)
	}

	var pool *x509.CertPool
	if o.RootCAs != nil {
		pool = o.RootCAs.Clone()
	} else if pool, err = x509.SystemCertPool(); err != nil {
		return nil, fmt.Errorf("reading the system's certificate authorities: %w", err)
	}
	if !pool.AppendCertsFromPEM(render.DecodeText(content)) { // a byte order mark would hide the first certificate
		return nil, fmt.Errorf("--download-ca-file: %s holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----; "+
			"convert a binary one with: openssl x509 -inform der", o.CAFile)
	}
	return pool, nil
}
