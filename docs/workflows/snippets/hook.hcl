terraform {
  before_hook "tgorphan" {
    commands = ["apply"]
    execute  = ["tgorphan", "preflight", "--working-dir", get_terragrunt_dir()]
  }
}
