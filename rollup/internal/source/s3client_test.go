package source

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheProfileChoosesTheAddressingStyle(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	const profiles = "[default]\ns3 =\n  addressing_style = path\n[profile plain]\nregion = x\n" +
		"[profile hosts]\r\ns3 =\r\n\taddressing_style=virtual\r\n[profile typo]\ns3 =\n  addressing_style = paths\n"
	if err := os.WriteFile(file, []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_ENDPOINT_URL_S3": "",
	} {
		t.Setenv(name, value)
	}
	for _, c := range []struct {
		profile, endpoint string
		pathStyle         bool
	}{
		{"", "", true}, {"plain", "", false}, {"plain", "http://localhost:1", true}, {"hosts", "http://localhost:1", false},
	} {
		t.Setenv("AWS_PROFILE", c.profile)
		t.Setenv("AWS_ENDPOINT_URL", c.endpoint)
		if client, err := connectS3(t.Context()); err != nil || client.s3.Options().UsePathStyle != c.pathStyle {
			t.Errorf("%+v is not honoured: %v", c, err)
		}
	}
	t.Setenv("AWS_PROFILE", "typo")
	if _, err := connectS3(t.Context()); err == nil {
		t.Error("an unknown style was accepted")
	}
}
