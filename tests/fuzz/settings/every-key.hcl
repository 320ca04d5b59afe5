ignore_states  = ["gs://shared-state/other-team/**", "az://account/container"]
ignore_units   = ["templates/**"]
buckets        = ["gs://old-state"]
shared_buckets = ["s3://acme-data"]
keep           = ["google_sql_database_instance", "module.a[*].t.n"]
backups        = "gs://acme-state/.tgorphan/backups"
branches       = ["staging", "release/*"]
require_merged = true

environment "prod" {
  env      = { STAGE = "prod" }
  features = {}
}

moved {
  from = "dns"
  to   = "zones"
}

removed {
  from    = "shop"
  destroy = true
  keep    = ["google_sql_database_instance.main"]
  allow   = ["prevent-destroy"]
}

acknowledged {
  state  = "gs://acme-state/live/legacy/**"
  reason = "waiting for the data team"
  until  = "2027-03-01"
}

expire {
  state = "gs://acme-state/live/*/pr-*.tfstate"
  after = "14d"
}
