minihalide_add_programs("")
