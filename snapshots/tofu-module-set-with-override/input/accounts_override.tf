module "share" {
  principals = [terraform_data.account["dev"].id, terraform_data.account["prod"].id]
}
