mod estate;
mod reading;
mod rules;
mod schemas;
