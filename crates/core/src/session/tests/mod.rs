mod automatic;
mod guard;
mod recovery;
