# What tgorphan knows of resource types. docs/resources.md explains the rules that read it, and
# resource_types.rs says what each key means. A test holds every name here to the providers' schemas.
#
# A type's name stands for all its versions, so `kubernetes_namespace` is `kubernetes_namespace_v1`
# too. A name that ends in `*` is a prefix. An attribute inside a block is written `block.attribute`.

every_type {
  ids   = ["id", "self_link", "arn"]
  names = ["name", "metadata.name", "manifest.metadata.name"]

  owners = ["project", "project_id", "owner_id"]
  places = ["zone", "location", "region"]
  groups = ["namespace", "metadata.namespace", "manifest.metadata.namespace", "resource_group_name"]

  unique_ids = [
    "unique_id", "uid", "metadata.uid", "numeric_id", "generated_id", "guid", "resource_guid",
  ]
  creation_times = ["creation_timestamp", "create_time"]

  protections = [
    "deletion_protection", "deletion_protection_enabled", "enable_deletion_protection",
    "delete_protection", "delete_protection_state", "deletion_protected", "deletion_policy",
    "enable_drop_protection", "disable_api_termination", "termination_protection",
    "termination_protection_enabled", "settings.deletion_protection_enabled",
    "replica.deletion_protection_enabled",
  ]
  protecting_values = [
    "true", "PREVENT", "PROTECTED", "ACTIVE", "ENABLED", "DELETE_PROTECTION_ENABLED",
  ]
  abandoning = {
    deletion_policy    = "ABANDON"
    disable_on_destroy = "false"
    retain_on_delete   = "true"
    skip_destroy       = "true"
  }

  prose  = ["description", "tags", "tags_all", "labels", "effective_labels", "terraform_labels"]
  grants = ["role", "member", "members", "condition.title"]

  host_endings = [
    "address", "dns_name", "domain_name", "endpoint", "fqdn", "host", "hostname", "uri", "url",
  ]
  cloud_domains = [
    ".amazonaws.com", ".amazonaws.com.cn", ".on.aws", ".azure.com", ".azure.net", ".azureedge.net",
    ".azurefd.net", ".azurewebsites.net", ".azure-api.net", ".windows.net", ".cloudfunctions.net",
    ".pkg.dev", ".run.app",
  ]

  clouds = ["google", "aws", "azurerm"]
  qualifiers = [
    "default", "destination", "log", "logging", "logs", "master", "parent", "peer", "primary",
    "source", "target",
  ]
  common_nouns = [
    "account", "application", "certificate", "cluster", "config", "connection", "database",
    "domain", "endpoint", "gateway", "group", "instance", "job", "key", "policy", "pool",
    "profile", "queue", "repository", "rule", "service", "table", "template", "user", "version",
    "workspace", "zone",
  ]
}

# Types that stand for nothing outside their state

type "random_*" { is_anonymous = true }
type "time_*" { is_anonymous = true }
type "tls_*" { is_anonymous = true }
type "null_resource" { is_anonymous = true }
type "terraform_data" { is_anonymous = true }

type "local_file" {
  aliases = ["local_sensitive_file"]
  file    = "filename"
}

# Google

type "google_project" {
  name       = "project_id"
  unique_id  = "number"
  also_named = ["number"]
  is_global  = true
  holds      = { "google_*" = "project" }
}
type "google_folder" {
  also_named = ["folder_id"]
  is_global  = true
  holds      = { google_project = "folder_id", "google_folder*" = "parent" }
}
type "google_storage_bucket" {
  scheme    = "gs"
  is_global = true
  holds     = { "google_storage_*" = "bucket" }
}
type "google_service_account" { also_named = ["email"] }
type "google_sql_database_instance" {
  also_named = ["connection_name"]
  holds      = { "google_sql_*" = "instance" }
}
type "google_spanner_instance" { holds = { "google_spanner_*" = "instance" } }
type "google_bigtable_instance" { holds = { "google_bigtable_*" = "instance_name" } }
type "google_bigquery_dataset" {
  name  = "dataset_id"
  holds = { "google_bigquery_*" = "dataset_id" }
}
type "google_bigquery_table" {
  spellings = ["{project}.{dataset_id}.{table_id}", "{project}:{dataset_id}.{table_id}"]
}
type "google_artifact_registry_repository" {
  spellings = ["{location}-docker.pkg.dev/{project}/{repository_id}"]
}
type "google_container_cluster" {
  also_named = ["endpoint"]
  holds      = { google_container_node_pool = "cluster" }
}
type "google_compute_network" {
  holds = {
    google_compute_subnetwork = "network"
    google_compute_firewall   = "network"
    google_compute_route      = "network"
    google_compute_router     = "network"
  }
}
type "google_compute_instance" {
  aliases   = ["google_compute_instance_from_template"]
  unique_id = "instance_id"
}
type "google_compute_disk" {
  unique_id   = "disk_id"
  lists_users = ["users"]
}
type "google_compute_region_disk" { lists_users = ["users"] }
type "google_compute_address" {
  also_named  = ["address"]
  lists_users = ["users"]
}
type "google_compute_global_address" { also_named = ["address"] }
type "google_dns_managed_zone" {
  unique_id = "managed_zone_id"
  holds     = { google_dns_record_set = "managed_zone" }
}
type "google_cloudfunctions_function" { aliases = ["google_cloudfunctions2_function"] }
type "google_secret_manager_secret" { name = "secret_id" }

# AWS

type "aws_organizations_account" { is_owner = "id" }
type "aws_s3_bucket" {
  name      = "bucket"
  scheme    = "s3"
  is_global = true
  holds     = { "aws_s3_*" = "bucket" }
}
type "aws_s3_object" { aliases = ["aws_s3_bucket_object"] }
type "aws_vpc" {
  aliases = ["aws_default_vpc"]
  holds   = { "aws_*" = "vpc_id" }
}
type "aws_subnet" { aliases = ["aws_default_subnet"] }
type "aws_security_group" {
  aliases          = ["aws_default_security_group"]
  mirrors_contents = true
  holds = {
    aws_security_group_rule    = "security_group_id"
    "aws_vpc_security_group_*" = "security_group_id"
  }
}
type "aws_route_table" {
  aliases          = ["aws_default_route_table"]
  holds            = { aws_route = "route_table_id" }
  mirrors_contents = true
}
type "aws_eip" {
  also_named  = ["public_ip"]
  lists_users = ["instance", "network_interface"]
}
type "aws_network_interface" { lists_users = ["attachment.instance"] }
type "aws_launch_template" { protects_others = ["disable_api_termination"] }
type "aws_lb" {
  aliases    = ["aws_alb"]
  also_named = ["dns_name"]
  holds      = { aws_lb_listener = "load_balancer_arn" }
}
type "aws_lb_listener" { aliases = ["aws_alb_listener"] }
type "aws_lb_target_group" {
  aliases     = ["aws_alb_target_group"]
  lists_users = ["load_balancer_arns"]
}
type "aws_route53_zone" { holds = { aws_route53_record = "zone_id" } }
type "aws_cloudfront_distribution" { also_named = ["domain_name"] }
type "aws_iam_role_policy_attachment" { known_by = ["role", "policy_arn"] }
type "aws_iam_user_policy_attachment" { known_by = ["user", "policy_arn"] }
type "aws_iam_group_policy_attachment" { known_by = ["group", "policy_arn"] }
type "aws_iam_role" { mirrors_contents = true }
type "aws_iam_user" { holds = { aws_iam_access_key = "user" } }
type "aws_kms_alias" { named_in = ["kms_key_id", "kms_master_key_id"] }
type "aws_db_instance" {
  name           = "identifier"
  unique_id      = "resource_id"
  also_named     = ["address"]
  named_in       = ["replicate_source_db"]
  lists_users    = ["replicas"]
  takes_snapshot = true
}
type "aws_rds_cluster" {
  name           = "cluster_identifier"
  unique_id      = "cluster_resource_id"
  also_named     = ["endpoint", "reader_endpoint"]
  holds          = { "aws_rds_cluster_*" = "cluster_identifier" }
  takes_snapshot = true
}
type "aws_docdb_cluster" { takes_snapshot = true }
type "aws_neptune_cluster" { takes_snapshot = true }
type "aws_redshift_cluster" { takes_snapshot = true }
type "aws_dynamodb_table" { holds = { "aws_dynamodb_*" = "table_name" } }
type "aws_eks_cluster" {
  also_named = ["endpoint"]
  holds      = { "aws_eks_*" = "cluster_name" }
}
type "aws_ecs_cluster" { holds = { aws_ecs_service = "cluster" } }
type "aws_ecr_repository" {
  also_named = ["repository_url"]
  holds      = { "aws_ecr_*" = "repository" }
}
type "aws_lambda_function" {
  name  = "function_name"
  holds = { "aws_lambda_*" = "function_name" }
}
type "aws_cloudwatch_log_group" { holds = { "aws_cloudwatch_log_*" = "log_group_name" } }
type "aws_efs_file_system" { holds = { "aws_efs_*" = "file_system_id" } }
type "aws_sns_topic_policy" { borrows_id = true }
type "aws_sns_topic_data_protection_policy" { borrows_id = true }

# Azure, where an ID is a path that says nearly everything

type "azurerm_subscription" { is_owner = "subscription_id" }
type "azurerm_resource_group" { holds = { "azurerm_*" = "resource_group_name" } }
type "azurerm_storage_account" {
  is_global = true
  spellings = ["AccountName={name}"]
  holds     = { "azurerm_storage_*" = "storage_account_name" }
}
type "azurerm_management_lock" { locks = "scope" }
type "azurerm_key_vault" {
  also_named = ["vault_uri"]
  spellings  = ["VaultName={name}"]
  holds      = { "azurerm_key_vault_*" = "key_vault_id" }
}
type "azurerm_container_registry" { also_named = ["login_server"] }
type "azurerm_kubernetes_cluster" { also_named = ["fqdn"] }
type "azurerm_user_assigned_identity" {
  unique_id  = "principal_id"
  also_named = ["principal_id", "client_id"]
}
type "azurerm_linux_virtual_machine" { unique_id = "virtual_machine_id" }
type "azurerm_windows_virtual_machine" { unique_id = "virtual_machine_id" }
type "azurerm_network_interface" { lists_users = ["virtual_machine_id"] }

# Kubernetes and Helm

type "kubernetes_namespace" {
  holds = {
    "kubernetes_*"      = "metadata.namespace"
    kubernetes_manifest = "manifest.metadata.namespace"
    helm_release        = "namespace"
  }
}
type "kubernetes_manifest" { kind = "manifest.kind" }
# Only a manifest can stand for this type.
type "kubernetes_custom_resource_definition" {
  defines = "manifest.spec.names.kind"
  holds   = { kubernetes_manifest = "manifest.kind" }
}
type "kubernetes_daemon_set" { aliases = ["kubernetes_daemonset"] }
type "helm_release" { unique_id = "metadata.first_deployed" }

# The types that are charged for while nothing uses them: for their capacity, their stored data or
# an address that they hold. Whether one really costs anything depends on its settings.
billable = [
  "google_alloydb_instance", "google_apigee_instance", "google_artifact_registry_repository",
  "google_bigquery_reservation", "google_bigquery_table", "google_bigtable_instance",
  "google_cloud_ids_endpoint", "google_composer_environment", "google_compute_address",
  "google_compute_disk", "google_compute_forwarding_rule", "google_compute_global_address",
  "google_compute_global_forwarding_rule", "google_compute_image", "google_compute_instance",
  "google_compute_instance_group_manager", "google_compute_interconnect_attachment",
  "google_compute_node_group", "google_compute_region_disk",
  "google_compute_region_instance_group_manager", "google_compute_reservation",
  "google_compute_router_nat", "google_compute_security_policy", "google_compute_snapshot",
  "google_compute_vpn_tunnel", "google_container_cluster", "google_container_node_pool",
  "google_data_fusion_instance", "google_dataflow_job",
  "google_dataproc_cluster", "google_dataproc_metastore_service", "google_filestore_instance",
  "google_looker_instance", "google_managed_kafka_cluster", "google_memcache_instance",
  "google_memorystore_instance", "google_netapp_storage_pool", "google_notebooks_instance",
  "google_redis_cluster", "google_redis_instance", "google_spanner_instance",
  "google_sql_database_instance", "google_storage_bucket",
  "google_vertex_ai_index_endpoint_deployed_index", "google_vpc_access_connector",
  "google_workbench_instance", "google_workstations_workstation_cluster",

  "aws_acmpca_certificate_authority", "aws_alb", "aws_apprunner_service", "aws_autoscaling_group",
  "aws_backup_vault", "aws_cloudhsm_hsm", "aws_db_instance", "aws_db_snapshot",
  "aws_directory_service_directory", "aws_dms_replication_instance", "aws_docdb_cluster",
  "aws_docdb_cluster_instance", "aws_dynamodb_table", "aws_ebs_snapshot", "aws_ebs_volume",
  "aws_ec2_capacity_reservation", "aws_ec2_client_vpn_network_association", "aws_ec2_fleet",
  "aws_ec2_host", "aws_ec2_transit_gateway_vpc_attachment", "aws_ecr_repository", "aws_ecs_service",
  "aws_efs_file_system", "aws_eip", "aws_eks_cluster", "aws_eks_node_group",
  "aws_elastic_beanstalk_environment", "aws_elasticache_cluster",
  "aws_elasticache_replication_group", "aws_elasticache_serverless_cache",
  "aws_elasticsearch_domain", "aws_elb", "aws_emr_cluster", "aws_fsx_lustre_file_system",
  "aws_fsx_ontap_file_system", "aws_fsx_openzfs_file_system", "aws_fsx_windows_file_system",
  "aws_globalaccelerator_accelerator", "aws_instance", "aws_kendra_index", "aws_kinesis_stream",
  "aws_lambda_provisioned_concurrency_config", "aws_lb", "aws_lightsail_instance",
  "aws_memorydb_cluster", "aws_mq_broker", "aws_msk_cluster", "aws_msk_serverless_cluster",
  "aws_mwaa_environment", "aws_nat_gateway", "aws_neptune_cluster_instance",
  "aws_networkfirewall_firewall", "aws_opensearch_domain", "aws_opensearchserverless_collection",
  "aws_rds_cluster", "aws_rds_cluster_instance", "aws_redshift_cluster",
  "aws_route53_resolver_endpoint", "aws_s3_bucket", "aws_sagemaker_endpoint",
  "aws_sagemaker_notebook_instance", "aws_spot_fleet_request", "aws_spot_instance_request",
  "aws_transfer_server", "aws_vpc_endpoint", "aws_vpn_connection", "aws_wafv2_web_acl",
  "aws_workspaces_workspace",

  "azurerm_api_management", "azurerm_application_gateway", "azurerm_bastion_host",
  "azurerm_cdn_frontdoor_profile", "azurerm_container_group", "azurerm_container_registry",
  "azurerm_cosmosdb_account", "azurerm_dedicated_host", "azurerm_eventhub_namespace",
  "azurerm_express_route_circuit", "azurerm_firewall", "azurerm_kubernetes_cluster",
  "azurerm_kubernetes_cluster_node_pool", "azurerm_kusto_cluster", "azurerm_lb",
  "azurerm_linux_virtual_machine", "azurerm_linux_virtual_machine_scale_set",
  "azurerm_machine_learning_compute_instance", "azurerm_managed_disk", "azurerm_mssql_database",
  "azurerm_mssql_elasticpool", "azurerm_mssql_managed_instance", "azurerm_mysql_flexible_server",
  "azurerm_nat_gateway", "azurerm_netapp_pool", "azurerm_network_ddos_protection_plan",
  "azurerm_orchestrated_virtual_machine_scale_set", "azurerm_postgresql_flexible_server",
  "azurerm_postgresql_server", "azurerm_private_endpoint", "azurerm_public_ip",
  "azurerm_redis_cache", "azurerm_search_service", "azurerm_service_plan",
  "azurerm_servicebus_namespace", "azurerm_snapshot", "azurerm_storage_account",
  "azurerm_synapse_sql_pool", "azurerm_virtual_hub", "azurerm_virtual_machine",
  "azurerm_virtual_network_gateway", "azurerm_vpn_gateway", "azurerm_windows_virtual_machine",
  "azurerm_windows_virtual_machine_scale_set",

  "kubernetes_persistent_volume_claim",
]
